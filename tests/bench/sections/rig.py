"""The ways to run a workload (alone, under cprof, under a peer), and interleaved timing."""
import re
import statistics
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Callable, Mapping, Sequence

from harness import Compiler, Tracer

from .table import Table

WORKLOADS = Path(__file__).resolve().parents[1]
Command = Sequence[object]


@dataclass(frozen=True)
class Way:
    """What goes before a command. A slow way makes only a share of a loop's calls."""
    prefix: Command = ()
    variables: Mapping[str, object] = field(default_factory=dict)
    share: float = 1


def size_on_disk(path: Path) -> int:
    return sum(file.stat().st_blocks * 512 for file in [path, *path.rglob("*")] if file.is_file())


class Rig:
    def __init__(self, folder: Path, table: Table, rounds: int, with_peers: bool) -> None:
        self.folder = folder
        self.table = table
        self.rounds = rounds
        self.with_peers = with_peers
        self.tracer = Tracer(folder)
        self.compiler = Compiler(folder)
        self.profile = folder / "bench.cprof"
        self.uftrace_data = folder / "uftrace.data"
        self.native = Way()
        peers = {
            "uftrace": Way(["uftrace", "record", "--force", "--no-event", "-d", self.uftrace_data],
                           share=0.25),
            "heaptrack": Way(["heaptrack", "-r", "-o", folder / "heaptrack"], share=0.1),
            "ltrace": Way(["ltrace", "-f", "-c", "-o", "/dev/null"], share=0.0005),
            "strace -c": Way(["strace", "-f", "-c", "-o", "/dev/null"], share=0.005),
        }
        self._peers = peers if with_peers else {}

    def peers(self, *names: str) -> dict[str, Way]:
        return {name: way for name, way in self._peers.items() if name in names}

    def cprof(self, **settings: object) -> Way:
        """LD_PRELOAD with these settings. The profile is self.profile unless one says otherwise."""
        settings = {"output": self.profile} | settings
        return Way(variables={"LD_PRELOAD": self.tracer.library} | {
            f"CPROF_{name.upper()}": value for name, value in settings.items() if value})

    def workload(self, source: str, *flags: object) -> Path:
        options = ["-O2", "-fno-optimize-sibling-calls", "-Wl,-z,lazy"]
        library = self.compiler.library(WORKLOADS / "libwork.c", *options)
        program = self.compiler.program(WORKLOADS / source, *options, *flags, libraries=[library])
        return Path(program)

    @cached_property
    def spawn(self) -> Path:
        return self.workload("spawn.c")

    def figures(self, way: Way, command: Command) -> dict[str, float]:
        """Runs a workload that measures itself, and returns the KEY=NUMBER that it printed."""
        output = self.tracer.native([*way.prefix, *command], env=dict(way.variables)).stdout
        return {key: float(number) for key, number in re.findall(r"(\w+)=([\d.]+)", output)}

    def ask(self, way: Way, command: Command, key: str = "ns") -> float:
        return self.figures(way, command)[key]

    def whole_figures(self, way: Way, command: Command, count: int = 1) -> dict[str, float]:
        """The time from fork to wait (ns), on a CPU (cpu_ns), faults, and memory (peak_kb)."""
        variables = [f"{name}={value}" for name, value in way.variables.items()]
        return self.figures(self.native, [self.spawn, count, *variables, *way.prefix, *command])

    def whole(self, way: Way, command: Command, count: int = 1, key: str = "ns") -> float:
        return self.whole_figures(way, command, count)[key]

    def medians(self, ways: Mapping[str, Way], measure: Callable[[Way], float]) -> dict[str, float]:
        return self.interleave({name: partial(measure, way) for name, way in ways.items()})

    def interleave(self, trials: Mapping[str, Callable[[], float]]) -> dict[str, float]:
        """The first trial's median, and that times each other's median ratio to it within a round.

        Each round runs every trial once, so that a change in the machine reaches them all. The
        order turns, since processes that start in turn can get the same processors in turn. The
        last round has the order given, which decides whose profile is left."""
        names = list(trials)
        results = []
        for rounds_left in reversed(range(self.rounds)):
            start = -rounds_left % len(names)
            results.append({name: trials[name]() for name in names[start:] + names[:start]})
        base = statistics.median(result[names[0]] for result in results)
        return {name: base * statistics.median(each[name] / each[names[0]] for each in results)
                for name in names}
