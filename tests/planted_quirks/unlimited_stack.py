r"""Under `ulimit -s unlimited`, which is usual on clusters, libraries and mappings lie at 0x14...

Source: mmap_base in Linux's arch/x86/mm/mmap.c, which leaves the stack five sixths of the space.
Trace: Thread 0x1[45][0-9a-f]{10} \(LWP
"""

import resource

resource.setrlimit(resource.RLIMIT_STACK, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
