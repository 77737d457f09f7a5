"""cprof run --tool, and the CMake package."""
import shutil

import pytest
from harness import ROOT
from harness.tools import tool
from harness.tracer import BUILD

pytestmark = pytest.mark.not_emulated("uses cprof run and this machine's build tools")

PROJECT = f"""
cmake_minimum_required(VERSION 3.19)
project(user C)
find_package(cprof 99 QUIET)
if(cprof_FOUND)
  message(FATAL_ERROR "found a release that does not exist")
endif()
find_package(cprof 0.1 REQUIRED)
add_executable(app app.c)
target_link_libraries(app PRIVATE cprof::cprof)
add_library(file_tool MODULE {ROOT}/examples/file_tool.c)
target_link_libraries(file_tool PRIVATE cprof::tool)
"""
FAILURE = "file_tool: open failed: No such file or directory\n"


def test_tools_follow_the_command_into_other_folders_and_programs(cprof, build):
    (cprof.folder / "my tools").mkdir()
    for name in ("first.so", "my tools/second.so"):
        shutil.copy(build.library(ROOT / "examples/file_tool.c"), cprof.folder / name)
    run = cprof.run(["sh", "-c", "cd / && exec cat /missing/file"], "--tool", "first.so",
                    "--tool=my tools/second.so", check=False, env={"LC_ALL": "C"})
    assert run.stderr.count(FAILURE) == 2 and "cannot be preloaded" not in run.stderr


@pytest.mark.parametrize("path, cause", [("absent.so", "No such file"),
                                         ("/etc/passwd", "not a shared library"),
                                         (".", "not a shared library")])
def test_a_bad_tool_stops_the_run(cprof, path, cause):
    run = cprof.run(["touch", "ran"], "--tool", path, check=False)
    assert run.status == 2 and f"--tool {path}: {cause}" in run.stderr
    assert not (cprof.folder / "ran").exists()


def test_cmake_finds_an_installed_tree_wherever_it_is(cprof):
    cmake, root = tool("cmake"), cprof.folder / "root"
    cprof.native([tool("meson"), "install", "-C", BUILD, "--no-rebuild", "--destdir", root])
    prefix = next(root.rglob("include/cprof.h")).parents[1]
    (cprof.folder / "CMakeLists.txt").write_text(PROJECT)
    (cprof.folder / "app.c").write_text(
        '#include <cprof.h>\n#include <fcntl.h>\n'
        'int main(void) { CPROF_SCOPE("built"); return open("/missing/file", O_RDONLY) >= 0; }\n')
    cprof.native([cmake, "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}"])
    cprof.native([cmake, "--build", "out"])
    assert "libcprof" not in cprof.native(["ldd", "out/app"]).stdout
    run = cprof.run(["out/app"], "--tool", "out/libfile_tool.so")
    assert FAILURE in run.stderr and run.report().calls("built") == 1
