"""rivals.py [RIVAL DISTANCE]: calls stat from code that leaves its addresses to the next, while
rival.c takes the code type's destructor and gives it back. Prints how many calls each line made.
With no arguments, prints the DISTANCE by which to find the interpreter's own destructor."""
import collections
import ctypes
import json
import os
import sys
import types


def address(function):
    return ctypes.cast(function, ctypes.c_void_p).value


def generate():
    for number in range(60):
        space = {"os": os}
        gap = "\n" * (number % 3)
        exec(compile(f"def made():\n{gap}    os.stat('.')", "<text>", "exec"), space)
        space.pop("made")()
        made[f"<text>:{2 + number % 3}"] += 1


destructor = ctypes.c_void_p.from_address(id(types.CodeType) + 48)
landmark = address(ctypes.pythonapi.Py_GetVersion)
if len(sys.argv) == 1:
    print(destructor.value - landmark)
    sys.exit()
rival, own, found = ctypes.CDLL(sys.argv[1]), landmark + int(sys.argv[2]), destructor.value
made = collections.Counter()
for passes_to in found, own:
    for puts_back in found, own:
        generate()
        ctypes.c_void_p.in_dll(rival, "rival_next").value = passes_to
        destructor.value = address(rival.rival_destroy)
        generate()
        assert destructor.value == address(rival.rival_destroy)
        destructor.value = puts_back
generate()
print(json.dumps(made))
