"""One profile for each rank of a job, and one table."""
import glob
import re

import pytest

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
