"""The first screen skips what it will not show, and what it does show stays right."""
import re

import pytest
from harness.screen import unwrapped

SPINNER = """
__attribute__((noinline)) void spin_{n}(void) {{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
        for (volatile int i = 0; i < 200000 + {n}; i++)
            continue;
}}
"""


@pytest.mark.not_emulated("it takes no CPU samples")
def test_each_name_is_found_in_a_large_symbol_table(cprof, tmp_path):
    source = tmp_path / "large.c"
    parts = ("".join(f"char data_{n}_{i}[40];" for i in range(5000)) + SPINNER.format(n=n)
             for n in range(4))
    source.write_text("#include <time.h>\n" + "".join(parts) +
                      "int main(void) { spin_0(); spin_1(); spin_2(); spin_3(); }\n")
    cprof.native(["cc", "-O1", "-o", "large", source])
    screen = cprof.preload([tmp_path / "large"]).stderr
    assert sorted(re.findall(r"CPU: spin_(\d)", screen)) == ["0", "1", "2", "3"]


def test_a_contended_lock_has_all_its_calls_among_many_quiet_ones(cprof, build):
    run = cprof.preload([build.program("cost/one_busy_lock.c", "-pthread")])
    for screen in run.stderr, cprof.cli("report", run.profile).stdout:
        assert re.search(r"lock busy is contended: .*? \(1 of 12 calls", unwrapped(screen))
