"""Installed in each supported way, cprof does its main job for an ordinary user.

Each test builds the last commit afresh, and installs into overlays that only it can see.
"""
import shutil

import pytest

from harness import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.needs_root,
              pytest.mark.not_emulated("the host's own build is installed")]

OVERLAYS = """
mount -t tmpfs tmpfs changes
for folder in /usr /etc /var; do
    mkdir -p "changes$folder/upper" "changes$folder/work"
    mount -t overlay overlay "$folder" \
        -o "lowerdir=$folder,upperdir=changes$folder/upper,workdir=changes$folder/work"
done
echo ready; cat
"""
AS_NOBODY = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
ANNOTATED = '#include <cprof.h>\nint main(void) { CPROF_SCOPE("installed"); return 0; }\n'


class System:
    """A private view of this machine, with a home folder for the user nobody."""

    def __init__(self, cprof, home):
        self.cprof, self.home = cprof, home
        (cprof.folder / "changes").mkdir()
        self.holder = cprof.native(["unshare", "--mount", "sh", "-ec", OVERLAYS], wait=False)
        assert self.holder.read_line() == "ready"
        # A bundle, because the user may not be allowed into the checkout.
        cprof.native(["git", "-C", ROOT, "bundle", "create", home / "cprof.bundle", "HEAD"])
        shutil.chown(home, "nobody")
        self.as_user("git clone --bare cprof.bundle cprof.git && git clone file://$PWD/cprof.git")

    def as_root(self, script, *prefix):
        path = f"{self.home}/.local/bin:/usr/local/bin:/usr/bin:/usr/sbin:/bin:/sbin"
        return self.cprof.native(
            ["nsenter", "--mount", "--target", self.holder.pid, *prefix, "env", "-i", "-C",
             self.home, f"HOME={self.home}", f"TMPDIR={self.home}", f"PATH={path}",
             "sh", "-ec", script], timeout=900)

    def as_user(self, script):
        return self.as_root(script, *AS_NOBODY)

    def assert_traces(self, prefix):
        """The sources and the build are gone, so only installed files can serve."""
        self.as_root("rm -rf cprof cprof-[0-9]* cprof.git")
        run = self.as_user(f"{prefix} dd if=/dev/zero of=copy bs=1k count=77 status=none")
        assert "write" in run.stderr and "cannot be preloaded" not in run.stderr
        rows = self.as_user("cprof report --by file --only write --format csv").stdout
        assert f"{self.home}/copy" in rows and f",{77 * 1024}," in rows

    def assert_complete(self, prefix):
        self.assert_traces("cprof run --")
        (self.home / "annotated.c").write_text(ANNOTATED)
        search = f"PKG_CONFIG_PATH={prefix}/lib/pkgconfig"
        self.as_user(f"cc annotated.c $({search} pkg-config --cflags cprof)")
        assert "installed" in self.as_user("cprof run ./a.out").stderr
        self.as_user(f"ls {prefix}/share/man/man1/cprof.1* "
                     f"{prefix}/share/bash-completion/completions/cprof")


@pytest.fixture
def system(cprof, public_path):
    return System(cprof, public_path)


def test_debian_package(system):
    package = system.as_user("cprof/scripts/build-deb").stdout.strip()
    # Minimal images tell dpkg to leave man pages out.
    system.as_root(f"dpkg --path-include='*' --install {package}")
    system.assert_complete("/usr")
    system.assert_traces("LD_PRELOAD=libcprof-preload.so")
    system.as_root("dpkg --purge cprof; ! command -v cprof")


def test_clone_installed_for_everyone(system):
    system.as_user("cprof/scripts/setup")
    system.as_root("cd cprof && meson install -C build --no-rebuild")
    system.assert_complete("/usr/local")
    system.assert_traces("LD_PRELOAD=libcprof-preload.so")


def test_release_tarball_installed_at_home(system):
    system.as_user("""
        meson setup cprof/build cprof && meson dist -C cprof/build --no-tests
        tar -xf cprof/build/meson-dist/cprof-*.tar.xz && cd cprof-[0-9]*
        meson setup build --prefix "$HOME/.local" --libdir lib -Doptimization=1 -Ddebug=false
        meson install -C build""")
    system.assert_complete(system.home / ".local")
