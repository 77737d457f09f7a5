"""The commands that read profiles."""
from functools import partial
from pathlib import Path

from harness.servers import Redis

from .programs import load_redis, start_server, stop_server
from .rig import Rig, Way
from .table import BYTES

EVENTS = 10_000_000


def command_ns(rig: Rig, *arguments: object) -> float:
    trial = partial(rig.whole, rig.native, [rig.tracer.path, *arguments])
    return rig.interleave({"cprof": trial})["cprof"]


def uftrace_ns(rig: Rig, *arguments: str) -> float:
    """The time of one uftrace command on its last recording."""
    return rig.whole(rig.native, ["uftrace", *arguments, "-d", rig.uftrace_data])


def on_redis(rig: Rig) -> None:
    for name, way in {"cprof": rig.cprof(), **rig.peers("uftrace")}.items():
        server = start_server(rig, Redis, way, f"redis-{name}")
        load_redis(server)
        stop_server(server)
    report = command_ns(rig, "report", rig.profile)
    rig.table.figure("report on redis", report, at_most=100e6)
    if rig.peers("uftrace"):
        rig.table.less(report, "uftrace report", uftrace_ns(rig, "report"))
    rig.table.figure("report --by site,file on redis",
                     command_ns(rig, "report", "--by", "site,file", rig.profile))
    rig.table.figure("diff on redis", command_ns(rig, "diff", rig.profile, rig.profile))
    for form in "pprof", "folded", "html":
        rig.table.figure(f"export --format {form} on redis",
                         command_ns(rig, "export", "--format", form, "-o", "out", rig.profile))


def job(rig: Rig, ranks: int) -> Path:
    """A folder of profiles, as an MPI launcher would leave it."""
    folder = rig.folder / f"job{ranks}"
    variables = rig.cprof(output=folder / "%r.cprof", report="none").variables
    for rank in range(ranks):
        place = {"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": ranks}
        rig.tracer.native(["ls", "-l", "/"], env={**variables, **place})
    return folder


def on_ranks(rig: Rig) -> None:
    few, many = job(rig, 100), job(rig, 1000)
    rig.table.figure("report on 1,000 ranks", command_ns(rig, "report", many), at_most=2e9)

    def peak_bytes(folder: Path) -> float:
        return 1024 * rig.whole(rig.native, [rig.tracer.path, "report", folder], key="peak_kb")

    peaks = rig.interleave({"few": lambda: peak_bytes(few), "many": lambda: peak_bytes(many)})
    rig.table.times("its memory", peaks["many"], "100 ranks", peaks["few"], 1.25, BYTES)


def on_timeline(rig: Rig) -> None:
    loop = [rig.workload("calls.c"), "malloc"]
    rig.ask(rig.cprof(timeline="512M"), [*loop, EVENTS])
    assert not rig.tracer.report(rig.profile).gaps("dropped-events")
    theirs = 0.0
    for way in rig.peers("uftrace").values():
        rig.ask(way, [*loop, EVENTS])
        theirs = uftrace_ns(rig, "dump", "--chrome")
    for form in "perfetto", "chrome":
        export = Way([rig.tracer.path, "export", "--format", form, "-o", "out"])
        figures = rig.whole_figures(export, [rig.profile])
        rig.table.figure(f"export --format {form}, 10 million events", figures["ns"], at_most=5e9)
        if theirs:
            rig.table.less(figures["ns"], "uftrace dump --chrome", theirs)
        rig.table.figure("its memory", 1024 * figures["peak_kb"], 200 << 20, BYTES)


# Each is given the profile, and has its most megabytes. EACH makes a row of every record.
EACH = "--by site,thread,file"
QUESTIONS = {
    "report": 48,
    "report --by file --format json": 48,
    "report --per folder --where file=*1": 48,
    "report --by stack": 48,
    "report --tree": 48,
    "report --by time,site,file --top 10": 80,
    f"report {EACH} --top 10": 80,
    "report --per site,thread,file --sort p99 --top 10": 80,
    f"report {EACH} --tree --top 10": 200,
    f"report {EACH} --format csv": 200,
    f"report {EACH} --format json": 200,
    f"report {EACH}": 200,
    "top --batch --by site,file": 80,
    f"top --batch {EACH}": 500,
}
# These read two profiles, or write all of one.
LONGER_JOBS = [f"diff {EACH} PROFILE",
               *(f"export --format {form} -o out"
                 for form in ("pprof", "folded", "prometheus", "html"))]


def ask_of_many(rig: Rig, job: str, subject: str = "a million records") -> None:
    words = [rig.profile if word == "PROFILE" else word for word in job.split()]
    runs = [rig.whole_figures(rig.native, [rig.tracer.path, *words, rig.profile]) for _ in range(2)]
    is_held = job in QUESTIONS
    rig.table.figure(f"{job} on {subject}", min(run["ns"] for run in runs),
                     1e9 if is_held else None)
    rig.table.figure("its memory", 1024 * runs[0]["peak_kb"],
                     QUESTIONS[job] << 20 if is_held else None, BYTES)


def record_many(rig: Rig, *arguments: str) -> None:
    rig.tracer.native([rig.workload("many_records.c"), 100, *arguments],
                      env=dict(rig.cprof(report="none").variables))
    assert rig.tracer.report(rig.profile).calls("access") == 1_000_000


def on_many_records(rig: Rig) -> None:
    record_many(rig)
    for job in [*QUESTIONS, *LONGER_JOBS]:
        ask_of_many(rig, job)
    # Threads of one name share their rows in a difference.
    record_many(rig, "named")
    ask_of_many(rig, f"diff {EACH} PROFILE", "a million matched rows")


def commands(rig: Rig) -> None:
    """Commands"""
    rig.table.figure("list --program python3 '*'",
                     command_ns(rig, "list", "--program", "/usr/bin/python3", "*"))
    on_redis(rig)
    on_ranks(rig)
    on_timeline(rig)
    on_many_records(rig)
