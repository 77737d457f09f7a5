"""Chromium, whose processes enter namespaces and install seccomp filters, renders a page."""
import os

import pytest
from harness.places import AS_NOBODY, ISOLATED, NOBODY, public_cprof, require_namespaces
from harness.tools import chromium

pytestmark = [pytest.mark.slow, pytest.mark.needs_root,
              pytest.mark.not_emulated("it is the host's program")]

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--dump-dom"]


def test_a_page_is_rendered_with_the_sandbox_on(cprof, public_path):
    require_namespaces()
    browser = chromium()
    os.chown(public_path, NOBODY, NOBODY)
    page = public_path / "page.html"
    page.write_text("<body><script>document.body.textContent = 'sum ' + 6 * 7</script>")

    def render(name, *tracer):
        # Root cannot have the sandbox.
        return cprof.native([*ISOLATED, "--mount-proc", *AS_NOBODY, *tracer, browser, *FLAGS,
                             f"--user-data-dir={public_path / name}", page.as_uri()],
                            cwd=public_path, env={"TMPDIR": public_path, "HOME": public_path},
                            check=False, timeout=60)

    alone = render("alone")
    if "sandbox" in alone.stderr and alone.status:
        pytest.skip(f"could not try Chromium's sandbox: {alone.stderr.strip()}")
    assert alone.status == 0 and "sum 42" in alone.stdout, alone
    profile = public_path / "p.cprof"
    traced = render("traced", public_cprof(cprof, public_path), "run", "-o", profile, "--")
    assert (traced.status, traced.stdout) == (0, alone.stdout), traced
    assert cprof.report(profile, by="file").calls("open", file=str(page)) > 0
