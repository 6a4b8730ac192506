# Linked last. Without it, the C library would put its own data in the last page of __shared__.
.section .tbss, "awT", @nobits
.balign 4096
.globl hipsim_shared_end
hipsim_shared_end:
  .zero 1

.section .note.GNU-stack, "", @progbits
