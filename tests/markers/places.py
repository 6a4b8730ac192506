# Loaded by a gdb that has opened an AMDGPU code object.
import gdb


def report(file, line):
    """Prints what is wrong with a breakpoint on this line, or `fine`."""
    try:
        gdb.decode_line(f"{file}:1")
    except gdb.error as error:
        if "No source file" in str(error) or "No symbol table" in str(error):
            print("verdict", file, line, "foreign")
            return
    print("verdict", file, line, judge(file, line))


def judge(file, line):
    try:
        places = [place for place in gdb.decode_line(f"{file}:{line}")[1] if place.pc]
    except gdb.error:
        places = []
    # gdb moves on to the next line that has code.
    if not places or any(place.line != line for place in places):
        return "has no device code"
    if len(places) > 1:
        return f"has {len(places)} locations"
    functions = []
    block = gdb.block_for_pc(places[0].pc)
    while block is not None:
        if block.function is not None:
            functions.append(block.function.name)
        block = block.superblock
    if len(functions) > 1:
        return f"is inlined into {functions[-1]}"
    return "fine"
