"""cprof diff as a gate that stays on: whole runs, repeated runs, and names that vary."""
import json
import re
import shutil

import pytest

needs_totals = pytest.mark.not_emulated("the CPU time would be the emulator's")


@pytest.fixture
def job(cprof, build):
    def run(*parts, program=None, **settings):
        return cprof.preload([program or build.program("compare/job.c"), *parts],
                             **settings).profile
    return run


def gate(cprof, limits, *arguments):
    """The exit status, and the JSON."""
    result = cprof.cli("diff", "-f", "json", "--fail-on", limits, *arguments, check=False)
    return result.status, json.loads(result.stdout)


def figures(answer):
    return [regression["figure"] for regression in answer["regressions"]]


@needs_totals
def test_cpu_time_outside_any_call_is_a_change(cprof, job):
    old, new = job("spin", 10, "allocate", 1), job("spin", 100, "allocate", 1)
    status, answer = gate(cprof, " CPU:+10%", old, new)
    assert (status, figures(answer)) == (1, ["cpu_ns"])
    assert answer["run"]["cpu_ns"]["new"] >= 90e6 and answer["run"]["cpu_ns"]["changed"]
    assert gate(cprof, "cpu:+1s", old, new)[0] == gate(cprof, "cpu:+10%", new, old)[0] == 0
    assert "No change" not in cprof.cli("diff", old, new).stdout


def test_elapsed_time_is_gated_and_time_implies_it(cprof, job):
    old, new = job("allocate", 1, only="@memory"), job("allocate", 1, "sleep", 900, only="@memory")
    for limit in "elapsed:+25%", "time:+25%":
        assert figures(gate(cprof, limit, old, new)[1]) == ["elapsed_ns"]
    assert gate(cprof, "time:+25%", old, new, "--only", "malloc")[0] == 0


@needs_totals
def test_repeated_runs_show_what_one_pair_cannot(cprof, job, tmp_path):
    for side, ms in ("old", 20), ("same", 20), ("new", 25):
        (tmp_path / side).mkdir()
        for run in range(5):
            job("spin", ms, output=tmp_path / side / f"{run}.cprof")
    assert gate(cprof, "cpu:+10%", "old", "same")[0] == 0
    status, answer = gate(cprof, "cpu:+10%", "old", "new")
    assert status == 1 and len(answer["run"]["cpu_ns"]["old_runs"]) == 5
    assert gate(cprof, "cpu:+10%", "old/0.cprof", "new/0.cprof")[0] == 0


def test_counts_that_vary_are_judged_by_their_spread(cprof, job):
    runs = {count: job("allocate", count) for count in (100, 120, 140, 160, 300, 320, 340)}

    def mallocs(old, new):
        status, answer = gate(cprof, "calls:+10%", *map(runs.get, old), "--only", "malloc",
                              "--vs", *map(runs.get, new))
        return status, answer["rows"][0]["old"]["calls"], answer["rows"][0]["new"]["calls"]
    assert mallocs([100, 120, 300], [140, 160, 320]) == (0, 120, 160)
    assert mallocs([100, 120, 140], [300, 320, 340]) == (1, 120, 320)


def test_a_folder_is_repeated_runs_unless_merged(cprof, job, tmp_path):
    (tmp_path / "runs").mkdir()
    for run in range(2):
        one = job("allocate", 50, output=tmp_path / "runs" / f"{run}.cprof")
    assert gate(cprof, "calls:+0", one, "runs")[0] == 0
    assert gate(cprof, "calls:+0", one, "runs", "--merge")[0] == 1


@pytest.mark.parametrize("flags", [[], ["-s"]])
@pytest.mark.parametrize("by", ["site", "process,thread,module", "stack"])
def test_rows_match_a_renamed_and_rebuilt_program(cprof, build, job, flags, by):
    old, new = (job("allocate", 9, stacks="0",
                    program=build.program("compare/job.c", *flags, *shift, name=name))
                for name, shift in (("job-before-the-change", []), ("other", ["-DSHIFTED"])))
    status, answer = gate(cprof, "calls:+0", old, new, "--by", by, "--only", "malloc")
    [row] = answer["rows"]
    assert (status, row["old"]["calls"], row["new"]["calls"]) == (0, 9, 9)


@pytest.mark.not_emulated("runs this machine's shell")
def test_rows_match_a_new_version_that_a_script_starts(cprof, build, job, tmp_path):
    def run(name, *flags):
        shutil.copy(build.program("compare/job.c", *flags), tmp_path / name)
        return job("-c", f"./{name} allocate 9; true", program="sh")
    old, new = run("app-1.9"), run("app-v2.0", "-DSHIFTED")
    assert gate(cprof, "calls:+0", old, new, "--by", "program,site", "--only", "malloc",
                "--where", "program=app*")[0] == 0


def test_temporary_names_and_ports_are_not_new_rows(cprof, job, tmp_path):
    parts = ["temporary", "tmp/XXXXXX", "connect", 2, "write", "kept.log"]
    old, again = job(*parts, "write", "run.4711.pid"), job(*parts, "write", "run.815.pid")
    options = "--by", "file", "--only", "write"
    status, answer = gate(cprof, "calls:+0", old, again, *options)
    calls = {row["file"]: row["new"]["calls"] for row in answer["rows"]}
    assert status == 0 and calls[f"{tmp_path}/tmp/*"] == calls[f"{tmp_path}/kept.log"] == 1
    assert calls["tcp:127.0.0.1:*"] == 2
    more = job(*parts, "write", "run.7.pid", "write", "extra.db", "temporary", "tmp/XXXXXX")
    grown = {one["file"] for one in gate(cprof, "calls:+0", old, more, *options)[1]["regressions"]}
    assert grown == {f"{tmp_path}/extra.db", f"{tmp_path}/tmp/*"}


def test_a_template_is_no_temporary_file(cprof):
    old, new = (cprof.preload(["sh", "-c", f"test ! -e /no/templates/{name}.html"]).profile
                for name in ("cart", "shop"))
    status, answer = gate(cprof, "calls:+0", old, new, "--by", "file", "--where", "file=/no/*")
    assert (status, [one["file"] for one in answer["regressions"]]) == (
        1, ["/no/templates/shop.html"])


def test_a_gate_on_folded_rows_does_not_pass(cprof, job):
    run = job("probe", 40000, cpu="off")
    assert cprof.report(run).gaps("folded-detail") == ["files"]
    status, answer = gate(cprof, "calls:+0", run, run, "--by", "file")
    assert status == 2 and "too many files" in answer["undecided"][0]
    assert gate(cprof, "calls:+0", run, run, "--where", "file=/no/1*")[0] == 2
    assert gate(cprof, "calls:+0", run, run)[0] == 0


def test_a_gate_on_a_run_that_has_not_ended_does_not_pass(cprof, build, job):
    old = job("allocate", 1)
    live = cprof.preload(["sh", "-c", "echo started; read line"], wait=False)
    live.read_line()
    status, answer = gate(cprof, "elapsed:+1000s", old, live.profile)
    assert status == 2 and "still running" in answer["undecided"][0]


def test_markdown_keeps_users_text_as_text(cprof, job):
    name = "a|b`c <img src=x> @team [d](e)\n# f"
    old, new = job("write", name), job("write", name, "write", name)
    text = cprof.cli("diff", old, new, "-f", "Markdown", "--by", "file", "--only", "write",
                     "--fail-on", "calls:+0", check=False).stdout
    assert text.startswith("### cprof: 1 regression\n") and "| 1 -> 2 (+100%) |" in text
    assert text.count("a\\x7cb\\x60c <img src=x> @team [d](e)\\x0a# f") == 2
    assert not re.search(r"[<@\[`]|^# ", re.sub(r"`[^`\n]*`", "", text), re.M)


def test_vs_needs_both_sides(cprof, job):
    result = cprof.cli("diff", job(), "--vs", check=False)
    assert result.status == 2 and "--vs needs" in result.stderr
