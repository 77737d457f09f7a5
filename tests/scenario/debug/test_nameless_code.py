"""CPU samples in code that has no symbol."""
import pytest

pytestmark = pytest.mark.not_emulated("it takes no samples")


@pytest.mark.parametrize("section, name", [(".plt.slow", "(PLT)"), (".slow", "in_plt+0x")])
def test_only_a_plt_is_called_so(cprof, build, section, name):
    program = build.program("debug/in_plt.c", f'-DSECTION="{section}"', "-g0", "-Wl,-x")
    busiest = cprof.preload([program]).report("--cpu")["rows"][0]
    assert busiest["name"].startswith(name) and busiest["module"] == "in_plt"
