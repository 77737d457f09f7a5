"""The tree and the library are laid out as they should be, and the developers' pages match."""
import re
import runpy
import shutil
import subprocess

import pytest
from harness import ROOT

CHECK = ROOT / "scripts/check-includes"
RULES = runpy.run_path(str(CHECK))
CROWD = {f"common/base/m{number}.c": "" for number in range(RULES["MOST_MODULES_IN_A_FOLDER"] + 1)}


@pytest.mark.parametrize("includes, fault", [
    ({"common/store/a.c": "common/base/b.h", "common/base/b.h": ""}, None),
    ({"common/base/a.c": "common/base/b.h", "common/base/b.c": "common/base/a.h"}, "a circle"),
    ({"common/base/a.h": "common/base/b.def", "common/base/b.def": "common/base/a.h"}, "a circle"),
    ({"common/base/a.c": "common/store/b.h"}, "may not include"),
    ({"common/new/a.c": ""}, "no place among the layers"),
    (CROWD, "too many")])
def test_the_check_of_includes(tmp_path, includes, fault):
    (tmp_path / "scripts").mkdir()
    for name, header in includes.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(header and f'#include "{header}"\n')
    check = subprocess.run([shutil.copy(CHECK, tmp_path / "scripts")], capture_output=True,
                           text=True)
    assert check.returncode == bool(fault) and (fault or "") in check.stdout, check


@pytest.mark.parametrize("page", ["design.md", "developing.md", "format.md"])
def test_the_paths_that_a_page_names_exist(page):
    examples = {"common/query/keys/extension.h"}
    paths = set(re.findall(r"`((?:preload|common|cli|scripts|tests)/[\w./-]+)`",
                           (ROOT / "docs" / page).read_text()))
    assert paths and not [path for path in paths - examples if not (ROOT / path).exists()]


def test_the_design_says_what_each_folder_holds():
    tables = (ROOT / "docs/design.md").read_text().partition("## Glossary")[0]
    folders = [name for name in RULES["BELOW"] if name.count("/") == 1]
    assert folders and not [name for name in folders if f"`{name}`" not in tables]


def test_no_part_of_the_library_is_both_writable_and_executable(cprof):
    segments = subprocess.check_output(["readelf", "-lW", cprof.library], text=True)
    flags = re.findall(r"^\s*(?:LOAD|GNU_STACK).* ([R ][W ][E ]) 0x", segments, re.MULTILINE)
    assert sorted(flags) == ["R E", "RW ", "RW "]
