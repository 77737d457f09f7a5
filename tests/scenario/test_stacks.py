"""CPROF_STACKS: the callers of a call, whatever lies between them."""
import pytest

OURS = {"leaf", "variable", "realigned", "large", "recurse", "handler", "interrupted", "compare",
        "trap", "sort", "worker", "coroutine", "main"}


def trace(cprof, build, shape, flags=("-O2",), **settings):
    program = build.program("stack_shapes.c", *flags)
    return cprof.preload([program, shape], **{"stacks": "0", "only": "access"} | settings)


def stacks(run):
    return [call["stack"] for call in run.report()["slowest"] if call["name"] == "access"]


def chains(run):
    return [[name for name in stack if name in OURS] for stack in stacks(run)]


@pytest.mark.parametrize("flags", [
    ("-O2", "-fomit-frame-pointer"), ("-O0",), ("-O2", "-no-pie"),
    ("-fno-omit-frame-pointer", "-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")])
def test_every_kind_of_frame(cprof, build, flags):
    found = stacks(trace(cprof, build, "frames", flags))
    chain = ["leaf", "variable", "realigned", "large", "main"]
    assert [stack[:5] for stack in found] == [chain] * 3


@pytest.mark.parametrize("shape, chain", [
    ("signal", ["leaf", "handler", "interrupted", "main"]),
    ("fault", ["leaf", "handler", "trap", "main"]),
    ("callback", ["leaf", "compare", "sort", "main"]),
    ("small", ["leaf", "worker"]),
    ("coroutine", ["leaf", "coroutine"]),
    ("deep", ["leaf"] + ["recurse"] * 127),
])
def test_shapes(cprof, build, shape, chain):
    assert chains(trace(cprof, build, shape, ["-O2"])) == [chain]


def test_a_call_beneath_the_lazy_resolver(cprof, build):
    library = build.library("liblazy.c", "-Wl,-z,now")
    program = build.program("lazy_caller.c", "-fomit-frame-pointer", "-Wl,-z,lazy",
                            libraries=[library])
    assert chains(cprof.preload([program], stacks="0", only="access")) == [
        ["leaf", "worker", "main"]]


def test_tracing_the_functions_between_changes_nothing(cprof, build):
    plain = stacks(trace(cprof, build, "callback"))
    hooked = trace(cprof, build, "callback", trace="qsort")
    assert stacks(hooked) == plain
    assert [call["stack"][:2] for call in hooked.report()["slowest"]
            if call["name"] == "qsort"] == [["sort", "main"]]


@pytest.mark.parametrize("timing", ["all", "off"])
def test_callers_at_one_depth_are_told_apart(cprof, build, timing):
    rows = trace(cprof, build, "twins", timing=timing).report(by="stack").rows("access")
    assert {row["stack"][1]: row["calls"] for row in rows} == {"castor": 1000, "pollux": 2000}


def test_another_library_at_the_same_address(cprof, build):
    paths = [build.library("libstack_relay.c", "-O2", f"-DBYTES={size}", name=f"lib{size}.so")
             for size in (200, 4000)]
    run = cprof.preload([build.program("stack_shapes.c", "-O2"), *paths, *paths, "reload"],
                        stacks="0", only="access")
    assert [stack[:3] for stack in stacks(run)] == [["leaf", "relay", "main"]] * 4


def test_quick_calls_keep_no_stack(cprof, build):
    assert all("main" not in (stack or []) for stack in stacks(trace(cprof, build, "frames",
                                                                     stacks="1min")))


def test_no_descriptor_is_kept(cprof, build):
    native = cprof.native([build.program("stack_shapes.c", "-O2"), "descriptors"])
    assert trace(cprof, build, "descriptors").stdout == native.stdout


def test_the_unwinders_own_calls_are_not_counted(cprof, build):
    def counts(stacks):
        rows = trace(cprof, build, "frames", only=None, stacks=stacks).report().rows()
        return {row["name"]: row["calls"] for row in rows}
    assert counts("0") == counts("off")


def test_forks_and_signals_while_learning(cprof, build):
    run = trace(cprof, build, "storm", only=None)
    report = run.report()
    assert report.calls("access") == int(run.stdout)
    assert "stacks" not in report.gaps("folded-detail")
