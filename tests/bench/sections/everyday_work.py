"""Real programs of many kinds, with made-up inputs."""
import functools
import json
import random
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .rig import WORKLOADS, Command, Rig


@dataclass(frozen=True)
class Work:
    name: str
    command: Command
    is_storm: bool = False  # it does little but start processes


FUNCTION = """int step{n}(const int *values, int count) {{
    int sum = {n};
    for (int i = 0; i < count; i++)
        sum = values[i] % {n} ? sum * 31 + values[i] : sum >> 1;
    return sum;
}}
"""
TEMPLATES = """#include <map>
#include <string>
std::map<std::string, int> counts;
int count(const char *word) { return ++counts[word]; }
"""
MAKEFILE = "all: $(patsubst %.c,%.o,$(wildcard part*.c))\nCFLAGS = -O1\n"
PYTHON = """import argparse, asyncio, json
for _ in range(3000):
    json.dumps(list(range(200)))
"""
PERL = 'my %h; $h{"key$_"} = [$_] for 1..100000'
NODE = "let n = 0; for (let i = 0; i < 2e5; i++) n += JSON.stringify({i, s: 'x' + i}).length"
AWK = "{ for (i = 1; i <= NF; i++) n[$i]++ } END { for (w in n) print w, n[w] }"
BASH = 'for ((i = 0; i < 20000; i++)); do s="item $i"; a[i % 100]=${s#item }; done'
STORM = "i=0; while [ $i -lt 200 ]; do /bin/true; i=$((i + 1)); done"
SQL = ("create table t(a, b); with recursive n(i) as (select 1 union all select i + 1 from n "
       "limit 100000) insert into t select i, hex(i * 7919 % 10007) from n; "
       "create index by_b on t(b); select count(distinct b) from t")
LUA = ("local t = {} for i = 1, 1000000 do t[i % 50000 + 1] = {id = i, name = 'item' .. i} end "
       "table.sort(t, function(a, b) return a.name < b.name end)")
PHP = ("for ($i = 0; $i < 4; $i++) foreach (file('words.txt') as $line) "
       "$seen[md5($line)] = json_encode(preg_split('/ /', $line));")


def write_tree(root: Path, lines: list[str]) -> None:
    """10,000 small files in 500 folders."""
    for number in range(10_000):
        folder = root / f"part{number // 400}" / f"topic{number // 20}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"note{number}.txt").write_text("".join(lines[number:number + 10]))


@functools.cache
def write_inputs(folder: Path) -> None:
    chance = random.Random(1)
    words = [f"{chance.getrandbits(chance.randrange(8, 36)):x}" for _ in range(20_000)]
    lines = [" ".join(chance.choices(words, k=8)) + "\n" for _ in range(150_000)]
    files = {
        "words.txt": "".join(lines),
        "few-words.txt": "".join(lines[:8_000]),
        "lines.json": json.dumps([{"id": n, "words": lines[n].split()} for n in range(20_000)]),
        "steps.c": "".join(FUNCTION.format(n=n) for n in range(2, 60)),
        "templates.cc": TEMPLATES,
        "parts.mk": MAKEFILE,
        "script.py": PYTHON,
    } | {f"part{n}.c": FUNCTION.format(n=n) for n in range(2, 10)}
    for name, text in files.items():
        (folder / name).write_text(text)
    write_tree(folder / "tree", lines)
    subprocess.run(["git", "init", "--quiet", "tree"], cwd=folder, check=True)
    subprocess.run(["rustc", "-O", WORKLOADS / "channels.rs"], cwd=folder, check=True)


def prepare(rig: Rig) -> list[Work]:
    """Those that cprof was tuned on. Each takes about a tenth of a second."""
    write_inputs(rig.folder)
    strings, pool = (rig.compiler.program(WORKLOADS / source, "-O2", "-pthread")
                     for source in ("strings.cc", "pool.cc"))
    return [
        Work("gcc", ["gcc", "-O2", "-c", "steps.c"]),
        Work("clang++", ["clang++", "-O2", "-c", "templates.cc"]),
        Work("make -j2", ["make", "-B", "-j2", "-f", "parts.mk"]),
        Work("python3", ["/usr/bin/python3", "script.py"]),
        Work("perl", ["perl", "-e", PERL]),
        Work("node", ["node", "-e", NODE]),
        Work("awk", ["awk", AWK, "words.txt"]),
        Work("jq", ["jq", "map(.words | length) | add", "lines.json"]),
        Work("sqlite3", ["sqlite3", ":memory:", SQL]),
        Work("sort", ["sort", "words.txt"]),
        Work("sed", ["sed", "s/a1/b2/g", "words.txt"]),
        Work("m4", ["m4", "words.txt"]),
        Work("find", ["find", "tree", "tree", "tree", "-size", "+9"]),
        Work("grep -r", ["grep", "-r", "-c", "a1b", "tree"]),
        Work("git hash-object",
             ["sh", "-c", "cd tree; git ls-files -o | git hash-object --stdin-paths"]),
        Work("tar", ["tar", "-c", "-f", "/dev/zero", "tree"]),
        Work("xz", ["xz", "-c", "few-words.txt"]),
        Work("bash", ["bash", "-c", BASH]),
        Work("sh starting programs", ["sh", "-c", STORM], is_storm=True),
        Work("C++ strings and maps", [strings]),
        Work("threaded C++", [pool]),
        Work("threaded Rust", [rig.folder / "channels"]),
    ]


def prepare_untuned(rig: Rig) -> list[Work]:
    """Larger ones, which no change to cprof has been aimed at. Move one to prepare() once it is."""
    write_inputs(rig.folder)
    return [
        Work("lua", ["lua5.4", "-e", LUA]),
        Work("php", ["php", "-d", "memory_limit=1G", "-r", PHP]),
        Work("groff", ["groff", "-Tps", "-Ww", "words.txt"]),
        Work("rsync", ["rsync", "--archive", "--ignore-times", "--inplace", "tree/", "copy"]),
        Work("zstd -T2", ["zstd", "-T2", "-12", "-B1M", "-c", "words.txt"]),
    ]
