"""export --format prometheus, as promtool reads it."""
import re
import stat

import pytest
from harness.tools import tool

pytestmark = pytest.mark.not_emulated("traces this machine's Python")

ODD = b'/missing/a"b\\c\nd\xff{e}'
PROGRAM = f"""
import os
null = os.open("/dev/null", os.O_WRONLY)
for i in range(5000):
    os.write(null, b"abc")
    os.access({ODD!r}, os.F_OK)
for i in range(1000):
    os.access(b"/missing/" + "\\u20ac".encode() * 80 * (i % 2) + b"%d" % i, os.F_OK)
"""


@pytest.fixture
def profile(cprof):
    return cprof.preload(["/usr/bin/python3", "-S", "-c", PROGRAM]).profile


def checked(cprof, text):
    """The samples by name and labels, which must be distinct."""
    cprof.native([tool("promtool"), "check", "metrics"], input=text)
    samples = re.findall(r"^(\w+)\{(.*)\} (\S+)$", text, re.MULTILINE)
    assert len({sample[:2] for sample in samples}) == len(samples)
    return {(name, labels): float(value) for name, labels, value in samples}


def test_counters_and_histograms(cprof, profile):
    path = cprof.folder / "app.prom"
    cprof.native(["sh", "-c", 'umask 022; exec "$@"', "sh", cprof.path, "export", profile, "-o",
                  path])
    assert stat.S_IMODE(path.stat().st_mode) == 0o644
    samples, labels = checked(cprof, path.read_text()), 'profile="app",function="write",'
    labels += 'program="python3"'
    assert samples["cprof_calls_total", labels] == 5000
    assert samples["cprof_bytes_total", labels] == 15000
    assert samples["cprof_call_duration_seconds_bucket", labels + ',le="10"'] == 5000
    with path.open() as earlier:
        cprof.cli("export", profile, "--only", "access", "-o", path)
        assert labels in earlier.read() and labels not in path.read_text()


def test_labels_are_bounded_and_stay_text(cprof, profile):
    text = cprof.cli("export", profile, "-f", "prometheus", "--by", "file").stdout
    samples = checked(cprof, text)
    calls = {labels: n for (name, labels), n in samples.items() if name == "cprof_calls_total"}
    assert len(calls) == 200 and max(map(len, calls)) < 400
    assert samples["cprof_omitted_rows", 'profile="python3"'] > 300
    assert [n for labels, n in calls.items() if '/missing/a\\"b' in labels] == [5000]


@pytest.mark.parametrize("options, metric", [(["--cpu"], "cprof_cpu_self_seconds_total"),
                                             (["--since", "-1min"], "cprof_span_calls"),
                                             (["--per", "program"], "cprof_calls_total")])
def test_other_questions(cprof, profile, options, metric):
    text = cprof.cli("export", profile, "-f", "prometheus", *options).stdout
    assert any(name == metric for name, _ in checked(cprof, text))
