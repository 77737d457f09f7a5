"""Files that are cut short, foreign, newer or corrupt."""
import json
import os
import random
import struct

import pytest

from harness.report import Report

VERSION_AT, USED_BYTES_AT, PROCESSES_AT, SECTIONS_AT = 8, 136, 172, 216
SIZES_AT = 208


@pytest.fixture
def whole(cprof, build):
    """The bytes in use of a profile whose first call of many is pipe2."""
    with open(cprof.preload([build.program("answers.c"), "errors"]).profile, "rb") as file:
        header = file.read(256)
        return header + file.read(struct.unpack_from("<Q", header, USED_BYTES_AT)[0] - 256)


def report_on(cprof, data, *options):
    (cprof.folder / "bad.cprof").write_bytes(data)
    return cprof.cli("report", *options, "bad.cprof", check=False, timeout=20)


def test_files_that_cannot_be_read(cprof, whole, tmp_path):
    newer = whole[:VERSION_AT] + struct.pack("<I", 3) + whole[VERSION_AT + 4:]
    for data, cause in [(b"", "empty"), (b"#!/bin/sh\n" * 100, "not a cprof profile"),
                        (whole[:5], "truncated"), (whole[:100], "truncated"),
                        (newer, "newer cprof (format 3)")]:
        result = report_on(cprof, data)
        assert (result.status, result.stdout) == (1, "")
        assert result.stderr.startswith("cprof: bad.cprof: ") and cause in result.stderr
    os.mkfifo(tmp_path / "fifo")
    for path, cause in [("fifo", "not a regular file"), ("absent", "No such file")]:
        result = cprof.cli("report", path, check=False)
        assert result.status == 1 and cause in result.stderr


def test_a_section_from_a_later_release_is_skipped_and_named(cprof, whole):
    data = bytearray(whole + b"weather".ljust(64, b"\0"))
    struct.pack_into("<I", data, SECTIONS_AT, len(whole) // 8)
    struct.pack_into("<QQ", data, USED_BYTES_AT, len(data), len(data))
    result = report_on(cprof, data, "--format", "json")
    report = Report(json.loads(result.stdout))
    assert result.status == 0 and report.gaps("unknown-section") == ["weather"]
    assert report.calls("open") == 2006


def test_truncated_profile_gives_what_is_intact(cprof, whole):
    truth = {"pipe2": 1, "open": 2006, "read": 2000, "close": 3}
    seen = []
    [header_bytes] = struct.unpack_from("<H", whole, SIZES_AT)
    for size in range(len(whole) - 8, header_bytes - 1, -len(whole) // 40):
        result = report_on(cprof, whole[:size], "--format", "json")
        assert result.status == 1 and "bad.cprof: truncated" in result.stderr
        report = Report(json.loads(result.stdout))
        assert report.gaps("damaged-profile") == ["bad.cprof"]
        assert all(row["calls"] <= truth[row["name"]] for row in report["rows"])
        seen.append(report.calls("read"))
    # The loop's records come before those of the three later opens, which head the thread's list.
    cut = report_on(cprof, whole[:whole.index(b"/dev/null")], "--format", "json")
    assert Report(json.loads(cut.stdout)).calls("read") == 2000
    assert seen == sorted(seen, reverse=True) and seen[-1] == 0


def test_every_kind_of_record_is_salvaged(cprof, build):
    run = cprof.preload([build.program("answers.c"), "locks"])
    with open(run.profile, "rb") as file:
        data = bytearray(file.read(1 << 20))
    struct.pack_into("<I", data, PROCESSES_AT, 2**32 - 1)
    report = Report(json.loads(report_on(cprof, data, "--format", "json").stdout))
    for name, calls in ("pthread_create", 2), ("pthread_join", 2), ("pthread_mutex_lock", 4):
        assert report.calls(name) == calls


def test_salvage_takes_marked_records_and_no_lookalikes(cprof, whole):
    record_bytes, calls_at, context_at, flags_at, on_fifo = 128, 24, 48, 124, 1 << 6
    data = bytearray(whole.ljust(len(whole) + -len(whole) % 64, b"\0"))
    for at in range(320, len(whole) - record_bytes, 64):
        if struct.unpack_from("<Q", whole, at + calls_at) == (2000,):
            data[at + flags_at] |= on_fifo
            data += whole[at:at + record_bytes]
            struct.pack_into("<I", data, len(data) - record_bytes + context_at, 0)
            struct.pack_into("<Q", data, len(data) - record_bytes + calls_at, 7)
    assert len(data) >= len(whole) + record_bytes
    struct.pack_into("<QQ", data, USED_BYTES_AT, len(data), len(data))
    struct.pack_into("<I", data, PROCESSES_AT, 2**32 - 1)
    report = Report(json.loads(report_on(cprof, data, "--format", "json").stdout))
    assert (report.calls("open"), report.calls("read")) == (2006, 2000)


def test_list_that_loops_is_counted_once(cprof, whole):
    data = bytearray(whole)
    [process] = struct.unpack_from("<I", data, PROCESSES_AT)
    struct.pack_into("<I", data, process * 8, process)
    result = report_on(cprof, data, "--format", "json")
    assert result.status == 1 and "damaged" in result.stderr
    assert Report(json.loads(result.stdout)).calls("open") == 2006


def test_a_text_that_runs_into_unused_space_is_damage(cprof, whole):
    data = bytearray(whole + bytes(1 << 20))
    struct.pack_into("<QQ", data, USED_BYTES_AT, len(data), len(data))
    struct.pack_into("<I", data, whole.index(b"/dev/null") - 4, 1 << 20)
    result = report_on(cprof, data, "--by", "file", "--format", "json")
    assert result.status == 1 and "damaged" in result.stderr and len(result.stdout) < 1 << 20


def test_one_bad_file_among_several(cprof, whole, tmp_path):
    (tmp_path / "good.cprof").write_bytes(whole)
    result = report_on(cprof, b"junk", "--format", "json", "good.cprof")
    assert result.status == 1 and "bad.cprof: not a cprof profile" in result.stderr
    assert Report(json.loads(result.stdout)).calls("open") == 2006


def test_random_corruption_never_crashes_a_format(cprof, whole):
    dice = random.Random(1)
    words = [at for at in range(12, len(whole) - 3, 4)
             if whole[at:at + 4] != bytes(4) and not SIZES_AT <= at < SECTIONS_AT]
    questions = [[], ["--tree", "--by", "thread,site"], ["--format", "csv", "--by", "lock,file"],
                 ["--format", "json", "--by", "site,file,error,stack,rank"]]
    for round in range(80):
        data = bytearray(whole)
        for at in dice.sample(words, 12):
            values = [0, 2**32 - 1, dice.getrandbits(32), dice.randrange(len(data) // 8)]
            struct.pack_into("<I", data, at, dice.choice(values))
        result = report_on(cprof, data, *questions[round % 4])
        assert result.status in (0, 1) and "Sanitizer" not in result.stderr, result
        if round % 4 == 3:
            assert json.loads(result.stdout.encode())["schema"] == 1
