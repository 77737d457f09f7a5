"""One profile for each rank of a job, and one table."""
import glob
import re

import pytest

from harness.process import wait_until

LAUNCHERS = {
    "slurm": lambda rank: {"SLURM_PROCID": rank, "SLURM_NTASKS": 3, "SLURM_JOB_ID": 7},
    "mpich": lambda rank: {"PMI_RANK": rank, "PMI_SIZE": 3, "SLURM_PROCID": 0},
    "pmix": lambda rank: {"PMIX_RANK": rank, "PMIX_NAMESPACE": "job"},
}


@pytest.mark.parametrize("launcher, output", [
    ("slurm", "prof/%r.cprof"), ("mpich", "prof/same.cprof"), ("pmix", "prof/"), ("slurm", None)])
def test_ranks_never_overwrite_each_other(cprof, build, launcher, output):
    runs = [cprof.run([build.program("access_on_demand.c")], input=f"{rank + 1}\n", output=output,
                      env=LAUNCHERS[launcher](rank)) for rank in range(3)]
    assert [run.stderr for run in runs[1:]] == ["", ""]
    hint = re.search(r"cprof report (\S+)", runs[0].stderr)[1]
    report = cprof.report(*glob.glob(hint, root_dir=cprof.folder), by="rank")
    assert [report.calls("access", rank=rank) for rank in range(3)] == [1, 2, 3]


def launch(cprof, build, count, calls, output="prof/%r.cprof"):
    """A job as MPICH starts it, with no name. Returns the command that rank 0 suggests."""
    runs = [cprof.preload([build.program("access_on_demand.c")], input=f"{calls}\n", output=output,
                          env={"PMI_RANK": rank, "PMI_SIZE": count}) for rank in range(count)]
    return re.search(r"cprof report (\S+)", runs[0].stderr)[1]


@pytest.mark.parametrize("count, output", [(3, "prof/"), (2, "prof/%r.cprof"),
                                           (1, "prof/%r.cprof")])
def test_a_folder_stands_for_its_newest_job(cprof, build, count, output):
    launch(cprof, build, 3, 100, output)
    launch(cprof, build, count, 1, output)
    report = cprof.report("prof")
    assert report.calls("access") == count and report.gaps("other-job")


def test_the_suggested_command_leaves_out_an_older_job(cprof, build):
    launch(cprof, build, 3, 100)
    hint = launch(cprof, build, 2, 1)
    assert cprof.report(*glob.glob(hint, root_dir=cprof.folder)).calls("access") == 2


def test_named_files_of_two_jobs_are_merged_with_a_gap(cprof, build):
    for _ in range(2):
        launch(cprof, build, 2, 1, "prof/")
    report = cprof.report(*cprof.folder.glob("prof/*"))
    row = report.row("access")
    assert row["calls"] == 4 and report.gaps("other-job")
    assert row["rank_min_ns"] <= row["rank_mean_ns"] <= row["rank_max_ns"]


def test_the_rank_that_a_hung_job_waits_for_is_the_straggler(cprof, build):
    app = build.program("hung_rank.c", libraries=[build.library("hung_rank.c", "-DLIBRARY")])
    runs = []
    for rank in range(3):
        runs.append(cprof.preload([app, *["late"] * (rank == 1)], trace="MPI_*,fgets", wait=False,
                                  output="prof/%r.cprof", env={"PMI_RANK": rank, "PMI_SIZE": 3}))
        runs[-1].read_line()
    wait_until(lambda: cprof.report("prof")["straggler"] == 1, "the others to have waited")
    assert [rank["mpi_ns"] > 0 for rank in cprof.report("prof")["ranks"]] == [True, False, True]
    for run in runs:
        run.kill()
    assert cprof.report("prof")["straggler"] == 1
    assert [rank["at_least"] for rank in cprof.report("prof")["ranks"]] == [True] * 3


def test_a_named_job_may_run_two_commands_in_each_rank(cprof, build):
    for rank in 0, 1, 0, 1:
        cprof.preload([build.program("access_on_demand.c")], input="1\n", output="prof/", env={
            "SLURM_PROCID": rank, "SLURM_NTASKS": 2, "SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0})
    report = cprof.report("prof")
    assert (report.calls("access"), report["gaps"]) == (4, [])


def launch_ranks(cprof, build, ranks, calls, output):
    for rank in ranks:
        cprof.preload([build.program("access_on_demand.c")], input=f"{calls}\n", output=output,
                      env={"PMI_RANK": rank, "PMI_SIZE": 3})


@pytest.mark.parametrize("output", ["prof/", "prof/%r.cprof", "prof/run.cprof"])
@pytest.mark.parametrize("ranks, missing", [((0, 1), "2"), ((2, 1), "0"), ((0,), "1, 2")])
def test_an_older_profile_does_not_stand_in_for_a_silent_rank(cprof, build, output, ranks, missing):
    launch_ranks(cprof, build, range(3), 100, output)
    for _ in range(2):
        launch_ranks(cprof, build, ranks, 1, output)
        report = cprof.report("prof")
        assert report.calls("access") == len(ranks)
        assert report.gaps("missing-ranks") == [missing]


def test_an_older_profile_among_named_files_is_named(cprof, build):
    launch_ranks(cprof, build, range(3), 100, "run.cprof")
    launch_ranks(cprof, build, range(2), 1, "run.cprof")
    files = [f"run.rank{rank}.cprof" for rank in range(3)]
    assert cprof.report(*files).gaps("other-job") == ["run.rank2.cprof"]


def test_a_rank_that_was_silent_last_time_may_start_first(cprof, build):
    launch_ranks(cprof, build, (0, 1), 100, "prof/%r.cprof")
    early = cprof.preload([build.program("churn.c")], output="prof/%r.cprof", wait=False,
                          env={"PMI_RANK": 2, "PMI_SIZE": 3})
    early.write_line("calls 1")
    early.read_line()
    launch_ranks(cprof, build, (0, 1), 1, "prof/%r.cprof")
    early.finish()
    report = cprof.report("prof")
    assert (report.calls("access"), report.calls("fdatasync"), report["gaps"]) == (2, 1, [])
