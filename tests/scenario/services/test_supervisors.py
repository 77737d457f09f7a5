"""Services as supervisors start them: as another user, by double fork, or as pid 1."""
import os
import re
import shutil
import stat

import pytest
from harness import wait_until
from harness.places import AS_NOBODY, ISOLATED, NOBODY, require_namespaces

pytestmark = [pytest.mark.needs_root, pytest.mark.not_emulated("it does not follow an exec")]


@pytest.fixture
def service(build, public_path):
    return shutil.copy(build.program("services/service.c"), public_path)


@pytest.fixture
def run(cprof, public_path):
    """cprof run, from a copy that every user can load."""
    for path in cprof.path, cprof.library:
        shutil.copy(path, public_path)

    def start(*command, before=(), **options):
        return cprof.native([*before, public_path / "cprof", "run", "--report", "none", "--",
                             *command], output=public_path / "p.cprof", cwd=public_path, **options)
    return start


@pytest.mark.parametrize("supervisor", [
    AS_NOBODY, ["/usr/sbin/runuser", "-u", "nobody", "--"],
    ["su", "-s", "/bin/sh", "-c", '"$0"', "nobody"],
    ["/usr/sbin/chroot", f"--userspec={NOBODY}", "/"],
    [*AS_NOBODY, "sh", "-c", '"$0"; true']], ids=["setpriv", "runuser", "su", "chroot", "script"])
def test_a_service_is_followed_to_its_user(cprof, run, service, supervisor):
    traced = run(*supervisor, service)
    assert traced.stdout == cprof.native([*supervisor, service], cwd="/").stdout
    assert traced.stdout == f"user {NOBODY}, descriptors 0 1 2\n"
    report = traced.report()
    assert report.calls("fdatasync") == 7
    # Newer versions of PAM start this helper, with an empty environment.
    assert set(report.gaps("untraced-process")) <= {"/usr/sbin/unix_chkpwd"}
    status = traced.profile.stat()
    assert (status.st_uid, stat.S_IMODE(status.st_mode)) == (0, 0o600)
    assert "system.posix_acl_access" not in os.listxattr(traced.profile)


def test_a_static_supervisor_is_no_obstacle(build, run, service, public_path):
    supervisor = shutil.copy(build.program("services/become.c", "-static"), public_path)
    assert run(supervisor, "exec", service).report().calls("fdatasync") == 7


def test_users_that_start_apart_share_the_runs_time(build, run, service, public_path):
    supervisor = shutil.copy(build.program("services/become.c", "-static"), public_path)
    traced = run(supervisor, "twice", service)
    report = traced.report()
    assert report.calls("fdatasync") == 14 and report["run"]["elapsed_ns"] > 1.1e9
    assert traced.report("--since=1s").calls("fdatasync") >= 7


def test_the_shell_of_system_is_followed(build, run, service, public_path):
    supervisor = shutil.copy(build.program("services/become.c"), public_path)
    report = run(supervisor, "system", service).report()
    assert report.calls("fdatasync") == 7 and not report.gaps("untraced-process")


def test_a_daemon_changes_user_after_cprof_run_has_ended(run, service, public_path):
    go, done = public_path / "go", public_path / "done"
    os.mkfifo(go)
    script = '(read line <go; "$@"; : >done) </dev/null >/dev/null 2>&1 &'
    traced = run("sh", "-c", script, "sh", *AS_NOBODY, service)
    go.write_text("\n")
    wait_until(done.exists, "the daemon's end")
    assert traced.report().calls("fdatasync") == 7


def test_as_the_first_process_of_a_container(run, service):
    require_namespaces()
    traced = run(*AS_NOBODY, service, before=[*ISOLATED, "--mount-proc"])
    assert traced.report().calls("fdatasync") == 7


def test_the_ticket_is_of_no_use_outside_the_run(cprof, run, service):
    traced = run("sh", "-c", "printenv CPROF_JOIN LD_PRELOAD; read line", wait=False)
    variables = {name: traced.read_line().strip() for name in ("CPROF_JOIN", "LD_PRELOAD")}
    cprof.native(["env", *(f"{k}={v}" for k, v in variables.items()), service], user=NOBODY,
                 cwd="/")
    traced.finish("\n")
    assert traced.report().calls("fdatasync") == 0


def test_a_descendant_needs_the_key(run, service):
    script = 'printenv CPROF_JOIN; read -r CPROF_JOIN; exec "$@"'
    traced = run("sh", "-c", script, "sh", *AS_NOBODY, "env", service, wait=False)
    ticket, changes = re.subn(r"\+([0-9a-f]{16}):", lambda key: f"+{int(key[1], 16) ^ 1:016x}:",
                              traced.read_line().strip())
    traced.finish(ticket + "\n")
    assert changes == 1 and traced.status == 0
    assert traced.report().calls("fdatasync") == 0


def test_a_bare_preload_says_that_it_cannot_follow(cprof, service, public_path):
    library = shutil.copy(cprof.library, public_path)
    traced = cprof.native([*AS_NOBODY, service], env={"LD_PRELOAD": library}, cwd=public_path,
                          output=public_path / "p.cprof")
    assert "service runs untraced" in traced.stderr and "cprof run" in traced.stderr
