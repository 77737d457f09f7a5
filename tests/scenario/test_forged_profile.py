"""Any process of the tree can edit the profile. That may spoil the counts, and nothing else."""
import pytest

OPTIONS = {
    "default": {},
    "everything": {"trace": "*", "stacks": "0", "timeline": "4k"},
    "sampled": {"timing": "sampled", "trace": "atoi"},
}


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("seed", range(3))
def test_a_scribbling_child_cannot_harm_its_parent(cprof, build, options, seed):
    run = cprof.preload([build.program("scribbler.c"), str(seed)], **OPTIONS[options])
    assert run.stdout == "whole\n"


@pytest.mark.parametrize("seed", [1, 3])
def test_a_scribbling_child_cannot_harm_a_parent_that_meets_many_files(cprof, build, seed):
    run = cprof.preload(["env", "MANY_FILES=1", build.program("scribbler.c"), str(seed)])
    assert run.stdout == "whole\n"


def test_a_scribbling_child_cannot_harm_cprof_run(cprof, build):
    assert cprof.run([build.program("scribbler.c"), "1"]).stdout == "whole\n"


@pytest.mark.parametrize("way", ["preload", "run"])
def test_the_header_cannot_redirect_the_table_or_the_log(cprof, build, tmp_path, way):
    victim = tmp_path / "victim"
    victim.write_text("precious")
    run = getattr(cprof, way)([build.program("scribbler.c"), "0", victim], verbose=3)
    assert run.stdout == "whole\n" and victim.read_text() == "precious"
