"""Goes back and forth between Python and relay.c, and syncs a file at the bottom."""
import os

import relay

descriptor = os.open("synced", os.O_WRONLY | os.O_CREAT)


def bottom():
    relay.sync(descriptor)


def produce():
    yield relay.call(bottom)


def consume():
    return list(produce())


def middle():
    consume()


def top():
    relay.call(middle)


for _ in range(50):
    top()
