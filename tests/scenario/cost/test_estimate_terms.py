"""What each sign of the caches adds to the estimate, as docs/design.md gives it.

A real profile has its times replaced, so that no verdict depends on the machine.
"""
import struct

import pytest

LOCKS, WRITES = 5000, 1000
PROBE_NS = 80
MEMORY_LOAD_NS = 5 * PROBE_NS

# Where the fields are, by common/format/layout.
NS_PER_TICK, PROBE_TICKS, USED_BYTES, PROCESSES, SECTIONS = 32, 48, 136, 172, 216
PROCESS_THREADS = 32
THREAD_INDEX, THREAD_RECORDS, THREAD_CPU_NS = 8, 20, 472
CALLS, TOTAL_TICKS, FIRST_HISTOGRAM, MIN_TICKS, NEXT_RECORD, HISTOGRAMS = 24, 32, 52, 72, 88, 108


class Profile:
    """One thread's locks and writes, on a clock whose tick is a nanosecond."""

    def __init__(self, cprof, path):
        self.cprof = cprof
        with open(path, "rb") as file:
            self.data = bytearray(file.read(256))
            self.data += file.read(self.get("Q", USED_BYTES) - 256)
        self.put("Q", NS_PER_TICK, 1 << 32)
        self.put("I", PROBE_TICKS, PROBE_NS)
        self.thread = self.find(self.follow(PROCESSES) + PROCESS_THREADS, 0, "I", THREAD_INDEX, 0)

    def get(self, kind, at):
        return struct.unpack_from("<" + kind, self.data, at)[0]

    def put(self, kind, at, *values):
        struct.pack_into("<" + kind, self.data, at, *values)

    def follow(self, at):
        return 8 * self.get("I", at)

    def find(self, head, link, kind, field, value):
        at = self.follow(head)
        while at and self.get(kind, at + field) != value:
            at = self.follow(at + link)
        assert at
        return at

    def record(self, calls):
        return self.find(self.thread + THREAD_RECORDS, NEXT_RECORD, "Q", CALLS, calls)

    def append(self, content):
        ref = len(self.data) // 8
        self.data += content
        self.put("QQ", USED_BYTES, len(self.data), len(self.data))
        return ref

    def estimate(self):
        path = self.cprof.folder / "made.cprof"
        path.write_bytes(self.data)
        return self.cprof.report(path)["run"]["overhead_ns"]


@pytest.fixture
def profile(cprof, build):
    run = cprof.preload([build.program("cost/hot.cc", "-pthread"), "calls", LOCKS], cpu="off",
                        only="pthread_mutex_lock,write")
    return Profile(cprof, run.profile)


def test_a_slow_call_that_never_blocks_adds_half_of_its_wait(profile):
    def with_all_in(bucket):
        counts = [LOCKS * (index == bucket) for index in range(128)]
        block = profile.append(struct.pack("<IHH128I", 0, 0, 128, *counts))
        profile.put("I", profile.record(LOCKS) + FIRST_HISTOGRAM, block)
        profile.put("I6H", profile.record(LOCKS) + HISTOGRAMS, block, *[0] * 6)
        return profile.estimate()

    # The middles of these buckets are 20, 66, 132 and 2,016 ticks.
    quick = with_all_in(20)
    assert [with_all_in(bucket) - quick for bucket in (48, 64, 127)] == [
        0, LOCKS * (132 - PROBE_NS) // 2, LOCKS * MEMORY_LOAD_NS // 2]


def test_calls_that_are_far_apart_add_a_probe_and_a_half(profile):
    def with_calls_apart(ns):
        profile.put("Q", profile.thread + THREAD_CPU_NS, LOCKS * ns)
        return profile.estimate()

    assert with_calls_apart(21_000) - with_calls_apart(19_000) == LOCKS * PROBE_NS * 3 // 2


def test_a_system_call_adds_a_share_of_its_length(profile):
    def with_writes(mean_ns, shortest_ns):
        profile.put("Q", profile.record(WRITES) + TOTAL_TICKS, WRITES * mean_ns)
        profile.put("QQ", profile.record(WRITES) + MIN_TICKS, shortest_ns, WRITES * mean_ns)
        return profile.estimate()

    instant = with_writes(1, 1)
    assert with_writes(3200, 3200) - instant == WRITES * 3200 // 32
    assert with_writes(10**6, 10**6) - instant == WRITES * 20 * PROBE_NS
    # The rest of such a mean may be preemption.
    assert with_writes(10**6, 3200) - instant == WRITES * 2 * 3200 // 32


def test_the_time_of_cpu_samples_is_added_as_it_was_measured(profile):
    without = profile.estimate()
    section = struct.pack("<16sIIQ", b"sampling", profile.get("I", SECTIONS), 1, 1_234_567)
    profile.put("I", SECTIONS, profile.append(section))
    assert profile.estimate() - without == 1_234_567
