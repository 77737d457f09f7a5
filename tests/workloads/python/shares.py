"""Computes in three functions and two threads, and prints the CPU time of each in nanoseconds. The
arguments are the seconds to take in all, and in how many rounds."""
import collections
import json
import sys
import threading
import time

SECONDS, ROUNDS = float(sys.argv[1]), int(sys.argv[2])
spent = collections.Counter()


def arithmetic(until):
    while time.thread_time() < until:
        total = 0
        for number in range(20000):
            total += number * number


def strings(until):
    while time.thread_time() < until:
        for _ in range(200):
            ("word " * 500).upper().split()


def encoding(until):
    while time.thread_time() < until:
        for _ in range(20):
            json.dumps({"rows": list(range(100))}, indent=1)


def measure(function, share):
    start = time.thread_time()
    function(start + share * SECONDS / ROUNDS)
    spent[function.__name__] += int((time.thread_time() - start) * 1e9)


for _ in range(ROUNDS):
    measure(arithmetic, 0.5)
    thread = threading.Thread(target=measure, args=[strings, 0.3], name="the thread of strings")
    thread.start()
    thread.join()
    measure(encoding, 0.2)
print(json.dumps(spent))
