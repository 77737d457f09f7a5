"""Calls stat on files, again and again from places that differ in little. Prints how many calls
each function and line made on each file."""
import collections
import json
import marshal
import os
import pathlib
import sys

ROUNDS = 200
made = collections.Counter()


def counted(file):
    """Gives the file's name, for a call that the caller's line is about to make."""
    frame = sys._getframe(1)
    made[file, frame.f_code.co_name, f"{frame.f_code.co_filename}:{frame.f_lineno}"] += 1
    return file


def in_turn():
    for _ in range(ROUNDS):
        os.path.getsize(counted("turn"))
        os.path.getsize(counted("turn"))
        os.path.getsize(counted("turn"))
        os.stat(counted("turn"))
        os.stat(counted("turn"))


def generated():
    """Each code object is freed before the next is made, and so leaves it its addresses."""
    for number in range(ROUNDS):
        name, file, gap = number % 2, number // 2 % 2, "\n" * (number // 4 % 2)
        space = {"os": os, "counted": counted}
        text = f"def made_{name}():\n{gap}    os.stat(counted('generated'))"
        exec(compile(text, f"<text {file}>", "exec"), space)
        space.pop(f"made_{name}")()


def alike_at_first():
    """As above, but they differ only far into their tables of lines."""
    for number in range(ROUNDS // 5):
        space = {"os": os, "counted": counted}
        steps = ["    x = 1\n"] * 120
        steps.insert(60, "\n" * (number % 4) + "    os.stat(counted('alike'))\n")
        exec(compile("def made():\n" + "".join(steps), "<text>", "exec"), space)
        space.pop("made")()


def loaded():
    """The same, from the form that files have. The tables are of one size, and have no hash."""
    texts = ["def made():\n" + "    x = 1\n" * 600 + "\n" * gap + "    os.stat(counted('loaded'))"
             for gap in (4, 5, 6)]
    stored = [marshal.dumps(compile(text, "<text>", "exec")) for text in texts]
    for number in range(ROUNDS // 5):
        space = {"os": os, "counted": counted}
        exec(marshal.loads(stored[number % 3]), space)
        space.pop("made")()


def library_in_between():
    """Module bodies that differ only in whether their file is the standard library's."""
    version = "%d.%d" % sys.version_info[:2]
    for number in range(ROUNDS):
        is_library = number % 2
        folder = "lib" if is_library else "own"
        call = "os.stat('body')" if is_library else "os.stat(counted('body'))"
        code = compile(call, f"/{folder}/python{version}/body.py", "exec")
        # The library's call belongs to the next line.
        exec(code, globals(), {"file": is_library and counted("body")})
        del code


def long_body():
    """Its lines are first met forwards, and then backwards."""
    call = "os.stat(counted('long'))\n"
    text = "for turn in 0, 1:\n" + "".join(
        f"    if turn == {number % 3 // 2}: {call}" + "\n" * (number % 50) for number in range(150))
    exec(compile(text, "<long>", "exec"), {"os": os, "counted": counted})


def far_beneath():
    for depth in 3, 100, 300:
        nest = pathlib.Path("deep")
        for _ in range(depth):
            nest = [nest]
        encoder = json.JSONEncoder(indent=0, default=os.path.getsize)
        for _ in range(5):
            list(encoder.iterencode(counted("deep") and nest))


for name in "turn", "generated", "alike", "loaded", "body", "long", "deep":
    open(name, "w").close()
in_turn()
generated()
alike_at_first()
loaded()
library_in_between()
long_body()
far_beneath()
print(json.dumps([[*place, calls] for place, calls in made.items()]))
