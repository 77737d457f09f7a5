"""Makes and frees frames, code and threads under a storm of signals whose handler calls write(),
and then ends while other threads still run."""
import os
import signal
import sys
import threading
import time
import types


def recurse(depth):
    """Deep enough that the memory for frames is mapped and unmapped."""
    return bytearray(1000) if depth == 0 else next(map(recurse, [depth - 1])) if depth % 50 == 0 \
        else recurse(depth - 1)


def generate():
    yield bytearray(1000)


def churn():
    recurse(400)
    for _ in range(100):
        list(generate())
    # Its frame has the last reference to code that malloc, and not Python, gives back.
    types.FunctionType(LARGE.replace(co_name="fleeting"), {})()


def forever():
    while True:
        recurse(20)
        time.sleep(0)


LARGE = compile("x = 1\n" * 3000, "large.py", "exec")
reader, writer = os.pipe2(os.O_NONBLOCK)
signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 1e-4, 1e-4)
sys.setswitchinterval(1e-4)
for _ in range(2):
    threading.Thread(target=forever, daemon=True).start()
for _ in range(int(sys.argv[1])):
    thread = threading.Thread(target=churn)
    thread.start()
    churn()
    thread.join()
signal.setitimer(signal.ITIMER_REAL, 0)
print("done")
