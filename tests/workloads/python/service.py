"""Syncs files from every kind of Python frame, and prints how often it did so from each line."""
import asyncio
import collections
import concurrent.futures
import json
import os
import subprocess
import sys
import threading

made = collections.Counter()
descriptors = {}


def opened(name):
    """A descriptor of that file, which the calling line is about to sync."""
    frame = sys._getframe(1)
    function = getattr(frame.f_code, "co_qualname", frame.f_code.co_name)
    made[name, function, f"{frame.f_code.co_filename}:{frame.f_lineno}"] += 1
    if name not in descriptors:
        descriptors[name] = os.open(name, os.O_WRONLY | os.O_CREAT)
    return descriptors[name]


def two_lines():
    for _ in range(30):
        os.fsync(opened("plain"))
    for _ in range(7):
        # The comment and the blank line must be counted.

        os.fsync(opened("plain"))


class Journal:
    def commit(self):
        os.fsync(opened("method"))

    def __init__(self):
        os.fsync(opened("method"))

    def __del__(self):
        os.fsync(opened("method"))


def größe_测试():
    os.fsync(opened("unicode"))


def generate():
    for _ in range(5):
        yield os.fsync(opened("generator"))


def delegate():
    yield from generate()
    try:
        yield
    except KeyError:
        yield os.fsync(opened("generator"))


async def handle():
    for _ in range(3):
        await asyncio.sleep(0)
        os.fsync(opened("asyncio"))


async def serve():
    await asyncio.gather(handle(), handle())


def in_thread(name):
    os.fsync(opened(name))


def renames_itself():
    os.fsync(opened("renamed"))
    threading.current_thread().name = "the name that it took later"
    os.fsync(opened("renamed"))


class Subclass(threading.Thread):
    def run(self):
        vars(self)["has_a_dict"] = True
        self.name = "größe"
        os.fsync(opened("subclass"))


def threads():
    for thread in (threading.Thread(target=in_thread, args=["thread"], name="writer of journals"),
                   threading.Thread(target=renames_itself), Subclass()):
        thread.start()
        thread.join()
    with concurrent.futures.ThreadPoolExecutor(1, "pool") as pool:
        pool.submit(in_thread, "pool").result()


def in_child():
    for _ in range(4):
        os.fsync(opened("child"))


def tell():
    for (file, site, source), calls in made.items():
        print(json.dumps({"file": file, "site": site, "source": source, "calls": calls}))
    sys.stdout.flush()
    made.clear()


def fork_workers():
    for _ in range(2):
        tell()
        if os.fork() == 0:
            in_child()
            tell()
            os._exit(0)
        os.wait()


def compiles():
    """Each code object is freed before the next is made, which then has its address."""
    for number in range(15):
        for name, blanks, file in (number, 0, 0), (0, number, 0), (0, 0, number):
            source = "def f%02d():\n%s os.fsync(opened('compiled'))" % (name, "\n" * blanks)
            scope = {"os": os, "opened": opened}
            exec(compile(source, "made%02d.py" % file, "exec"), scope)
            scope.pop("f%02d" % name)()


def long_function():
    source = "def long():\n" + " x = len(str(1))\n" * 500 + "\n" * 300
    exec(compile(source + " os.fsync(opened('long'))", "long.py", "exec"), globals())
    globals()["long"]()


def through_the_library():
    subprocess.call(["true"])


two_lines()
for _ in range(20):
    Journal().commit()
größe_测试()
generator = delegate()
for _ in range(6):
    next(generator)
generator.throw(KeyError)
asyncio.run(serve())
fork_workers()
threads()
compiles()
long_function()
through_the_library()
os.fsync(opened("module"))
tell()
