"""Calls fsync from one function: alone, under a profiler, and under a tracer as coverage has."""
import cProfile
import os
import sys


def save():
    os.fsync(JOURNAL)


def work():
    for _ in range(10):
        save()


def tracer(*_):
    return tracer


JOURNAL = os.open("journal", os.O_WRONLY | os.O_CREAT)
work()
cProfile.Profile().runcall(work)
sys.settrace(tracer)
work()
sys.settrace(None)
