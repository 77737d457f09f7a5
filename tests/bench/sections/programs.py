"""Real programs, from start to end or under load."""
import os
import re
import signal
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Callable, Mapping

from harness import ROOT, wait_until
from harness.servers import Nginx, Postgres, Redis

from .floor import clock_reads_alone, show_floor
from .rig import Command, Rig, Way, size_on_disk
from .table import BYTES

MAKEFILE = """
VPATH = {root}/common/store
CFLAGS = -O1 -D_GNU_SOURCE -I{root}
common.a: $(patsubst {root}/common/store/%.c,%.o,$(wildcard {root}/common/store/*.c))
\tar rc $@ $^
"""
REDIS_REQUESTS = 20_000
POSTGRES_CLIENTS, POSTGRES_TRANSACTIONS = 4, 750


def compare_sizes(rig: Rig, work: str) -> None:
    """The last profile beside uftrace's last data."""
    size = size_on_disk(rig.profile)
    rig.table.figure(f"profile of {work}", size, unit=BYTES)
    if rig.peers("uftrace"):
        rig.table.less(size, "uftrace", size_on_disk(rig.uftrace_data), 100, BYTES)


def compare(rig: Rig, command: Command, lines: Mapping[str, tuple[Way, float | None]],
            *peers: str) -> None:
    """lines maps each description to its way and its target. The peers go beside the last."""
    ways = {"native": rig.native} | {work: way for work, (way, _) in lines.items()}
    times = rig.medians(ways | rig.peers(*peers), lambda way: rig.whole(way, command))
    for work, (_, at_most) in lines.items():
        rig.table.times(work, times[work], "native", times["native"], at_most)
    for name in rig.peers(*peers):
        rig.table.less(times[work], name, times[name])


def cost_of_samples(rig: Rig, work: str, command: Command) -> None:
    """The machine drifts by more than 1% between runs, so each pair takes turns on one CPU."""
    pinned = ["taskset", "-c", max(os.sched_getaffinity(0))]

    def cpu_ns(cpu: str) -> float:
        variables = rig.cprof(cpu=cpu, output=rig.folder / f"{cpu}.cprof").variables
        words = [f"{name}={value}" for name, value in variables.items()]
        return rig.ask(Way(pinned), [rig.spawn, 1, *words, *command], "cpu_ns")

    with ThreadPoolExecutor(2) as pool:
        pairs = [tuple(pool.map(cpu_ns, ["on", "off"])) for _ in range(4 * rig.rounds)]
    ratio = statistics.median(on / off for on, off in pairs)
    usual = statistics.median(off for _, off in pairs)
    rig.table.times(f"{work}, for CPU samples", ratio * usual, "--cpu off", usual, 1.01)


def programs(rig: Rig) -> None:
    """Whole programs"""
    rows = rig.folder / "rows.csv"
    rows.write_text("".join(f"{i},name{i},{i * 7 % 1000},{i / 3:.2f}\n" for i in range(200_000)))
    sqlite = ["sqlite3", ":memory:", "create table t(a, b, c, d)", f".import --csv {rows} t"]
    sampled = rig.cprof(trace="sqlite3_*", timing="sampled")
    compare(rig, sqlite, {
        "sqlite3 import, -t 'sqlite3_*' --timing sampled": (sampled, 1.25),
        "sqlite3 import of 200,000 rows, -t 'sqlite3_*'": (rig.cprof(trace="sqlite3_*"), 1.9)},
        "uftrace")
    compare_sizes(rig, "that import")

    cost_of_samples(rig, "xz", ["xz", "-1", "--stdout", rows])
    cost_of_samples(rig, "sqlite3 import", sqlite)

    (rig.folder / "Makefile").write_text(MAKEFILE.format(root=ROOT))
    compare(rig, ["make", "-B", "-j2"], {"make -j2 of common/store": (rig.cprof(), 1.05)},
            "uftrace")
    compare_sizes(rig, "that build")

    (rig.folder / "small.cc").write_text("#include <map>\nstd::map<int, int> squares{{2, 4}};\n")
    compare(rig, ["clang", "-O2", "-c", "small.cc"],
            {"clang compiling C++, -t '*'": (rig.cprof(trace="*"), None)})


def children_of(pid: int) -> set[int]:
    return set(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


def tree_cpu_ns(pid: int) -> int:
    """The processor time of a process and its descendants, those that have ended included."""
    process_clock = (~pid << 3) | 2  # what clock_getcpuclockid(3) returns
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    reaped_ticks = int(fields[13]) + int(fields[14])  # cutime and cstime
    return (time.clock_gettime_ns(process_clock) + reaped_ticks * 10**9 // os.sysconf("SC_CLK_TCK")
            + sum(map(tree_cpu_ns, children_of(pid))))


def load_redis(server: Any) -> int:
    server.benchmark("-t", "set,get", "-n", REDIS_REQUESTS)
    return 2 * REDIS_REQUESTS


def load_nginx(server: Any) -> int:
    (server.root / "page").write_text("x" * 1000)
    command = ["wrk", "-t1", "-c32", "-d1s", f"http://127.0.0.1:{server.port}/page"]
    output = subprocess.check_output(command, text=True)
    match = re.search(r"(\d+) requests in", output)
    assert match and "Non-2xx" not in output, output
    return int(match[1])


def load_postgres(server: Any) -> int:
    before = children_of(server.process.pid)
    server.benchmark("--no-vacuum", "-c", POSTGRES_CLIENTS, "-t", POSTGRES_TRANSACTIONS)
    wait_until(lambda: children_of(server.process.pid) <= before, "the backends to end")
    return POSTGRES_CLIENTS * POSTGRES_TRANSACTIONS


def start_server(rig: Rig, kind: Any, way: Way, name: str, **options: object) -> Any:
    def launch(command: Command, **given: object) -> Any:
        return rig.tracer.native([*way.prefix, *command], env=dict(way.variables), **given)

    folder = rig.folder / name
    folder.mkdir(exist_ok=True)
    return kind(launch, folder, **options)


def stop_server(server: Any) -> None:
    """Signals the whole group, because uftrace passes no signal on."""
    server.process.kill(signal.SIGTERM)


def under_load(rig: Rig, name: str, kind: Any, load: Callable[[Any], int],
               **options: object) -> None:
    def per_request(server: Any) -> float:
        before = tree_cpu_ns(server.process.pid)
        requests = load(server)
        return (tree_cpu_ns(server.process.pid) - before) / requests

    ways = {"native": rig.native, "cprof": rig.cprof(), "floor": clock_reads_alone(rig),
            **rig.peers("uftrace")}
    with ExitStack() as running:
        trials = {}
        for key, way in ways.items():
            server = start_server(rig, kind, way, f"{name}-{key}", **options)
            running.callback(stop_server, server)
            trials[key] = partial(per_request, server)
        times = rig.interleave(trials)
    rig.table.times(f"{name}, processor time a request", times["cprof"], "native", times["native"],
                    1.05)
    if "uftrace" in times:
        rig.table.less(times["cprof"], "uftrace", times["uftrace"])
    show_floor(rig, times["floor"], times["native"])
    compare_sizes(rig, f"that {name}")


def servers(rig: Rig) -> None:
    """Servers under load, default set"""
    under_load(rig, "redis", Redis, load_redis)
    under_load(rig, "nginx", Nginx, load_nginx, workers=1)
    under_load(rig, "PostgreSQL", Postgres, load_postgres)
