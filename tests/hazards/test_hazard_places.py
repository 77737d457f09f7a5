"""The hazards again, with the profile on each kind of file system, and with cprof as pid 1."""
import shlex

import pytest
from harness.places import ISOLATED, MOUNTS, mounted, require_namespaces
from test_hazards import CASES, launch

pytestmark = [pytest.mark.slow, pytest.mark.needs_root, pytest.mark.parametrize("case", CASES),
              pytest.mark.not_emulated("it does not follow exec")]

# Their work goes on after the first process has ended, which would end a container.
OUTLIVE_PID_1 = {"daemon"}


@pytest.fixture(scope="module", params=MOUNTS)
def place(request, tmp_path_factory):
    name = request.param
    with mounted(name, MOUNTS[name], tmp_path_factory.mktemp(name)) as mount:
        yield mount


@pytest.fixture
def app(case, build):
    steps = {name: shlex.split(words) for name, words in case.ini["build"].items()}
    return build.folder(case.folder, steps) / "app"


def check(case, app, cprof, how, profile):
    native = launch(cprof.native, app, case, cprof.folder / "native")
    traced = launch(how, app, case, cprof.folder / "traced", wait=False, trace=case.get("trace"),
                    verbose=case.get("verbose"))
    # A reader must not disturb the writers.
    for _ in range(3):
        if traced.popen.poll() is None:
            cprof.cli("report", profile, check=False)
    assert (traced.finish().status, traced.stdout) == (0, native.stdout), traced
    report = cprof.report(profile)
    assert {name: report.calls(name) for name in case.calls} == case.calls


def test_profile_on(place, case, app, cprof):
    profile = place.path / f"{case.folder.name}.cprof"

    def inside(command, **options):
        return cprof.native([*place.enter, "env", "-C", options["cwd"],
                             f"LD_PRELOAD={cprof.library}", *command], output=profile, **options)
    check(case, app, cprof, inside, place.outside(profile))
    place.outside(profile).unlink()


def test_cprof_as_pid_1(case, app, cprof):
    require_namespaces()
    if case.folder.name in OUTLIVE_PID_1:
        pytest.skip("could not try as pid 1: the program outlives its first process")
    profile = cprof.folder / "p.cprof"

    def as_init(command, **options):
        return cprof.native([*ISOLATED, "--mount-proc", cprof.path, "run", "--", *command],
                            output=profile, **options)
    check(case, app, cprof, as_init, profile)
