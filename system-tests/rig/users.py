"""The users that servers run as: whoever runs the tests and, for root, `nobody` too."""

import os
import pwd
import shutil
import stat
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from conformance.shared_folders import shared_folder
from rig.conda import cache
from rig.package import LAUNCHER, built


@dataclass(frozen=True)
class User:
    """By default the current one. The paths are of programs that this user can run."""

    uid: int = field(default_factory=os.geteuid)
    gid: int = field(default_factory=os.getegid)
    # It has the tests' packages.
    python: Path = Path(sys.executable)
    launcher: Path = LAUNCHER
    variables: Mapping[str, str] = field(default_factory=dict)

    @property
    def prefix(self) -> list[str]:
        """Before a command, these words make it this user's.

        Popen's own `user` needs a full fork, in which gRPC's handlers can crash.
        """
        if self.uid == os.geteuid():
            return []
        setpriv = shutil.which("setpriv") or "setpriv"
        return [setpriv, f"--reuid={self.uid}", f"--regid={self.gid}", "--clear-groups"]

    def run(
        self,
        *command: str | Path,
        cwd: Path,
        env: Mapping[str, str] | None = None,
    ) -> subprocess.CompletedProcess[str]:
        """Run a command that ends by itself, with `env` added to the user's variables."""
        return subprocess.run(
            [*self.prefix, *command],
            cwd=cwd,
            env={**os.environ, **self.variables, **(env or {})},
            capture_output=True,
            text=True,
            check=False,
        )

    def make_folder(self) -> Path:
        """A temporary folder of this user's, who may be unable to enter pytest's."""
        folder = Path(tempfile.mkdtemp(prefix="turboprop-test-"))
        os.chown(folder, self.uid, self.gid)
        return folder


@contextmanager
def ordinary_user() -> Iterator[User]:
    """The current user, unless that is root. Then it is `nobody`, with a home, and with
    copies of Python and the package if those lie where only root can read."""
    if os.geteuid() != 0:
        yield User()
        return
    account = pwd.getpwnam("nobody")
    with shared_folder() as folder:
        home = folder / "home"
        (home / ".cache" / "turboprop").mkdir(parents=True)
        package = built(LAUNCHER, "package").parents[1]
        if _is_public(package):
            _copy_class_archives(package, home / ".cache" / "turboprop")
        else:
            package = _link_tree(package, folder / "package")
        for own in [home, *home.rglob("*")]:
            os.chown(own, account.pw_uid, account.pw_gid)
        python = _copy_packages(_copy_python(folder / "python"), folder / "venv")
        path = [each for each in os.get_exec_path() if _is_public(Path(each))]
        variables = {
            "HOME": str(home),
            "USER": account.pw_name,
            "LOGNAME": account.pw_name,
            "XDG_CACHE_HOME": str(home / ".cache"),
            "PATH": os.pathsep.join(path),
            "LD_LIBRARY_PATH": str(folder / "python" / "lib"),
            # With any option no classes are saved, which would not pay in one session.
            "JAVA_OPTS": os.environ.get("JAVA_OPTS") or "-Xshare:auto",
        }
        launcher = package / "bin" / LAUNCHER.name
        yield User(account.pw_uid, account.pw_gid, python, launcher, variables)


def _is_public(folder: Path) -> bool:
    return folder.is_dir() and all(
        each.stat().st_mode & stat.S_IXOTH for each in [folder, *folder.parents]
    )


def _copy_class_archives(package: Path, target: Path) -> None:
    """Those that root has saved since the build. The launcher takes only a user's own."""
    built_at = (package / "lib" / "quarkus-run.jar").stat().st_mtime
    for archive in cache().glob("*.jsa"):
        # Another start may be clearing away the archives of an older build.
        with suppress(FileNotFoundError):
            if archive.stat().st_mtime > built_at:
                shutil.copy(archive, target)


def _copy_python(prefix: Path) -> Path:
    """The interpreter on which this virtual environment is based."""
    stdlib = Path(sysconfig.get_path("stdlib"))
    library = prefix / stdlib.relative_to(sys.base_prefix)
    original = Path(sys.executable).resolve()
    if _is_public(original.parent) and _is_public(stdlib):
        return original
    _link_tree(stdlib, library, "site-packages", "test")
    for shared in Path(sys.base_prefix, "lib").glob("libpython*.so*"):
        _link(shared, prefix / "lib" / shared.name)
    python = prefix / "bin" / original.name
    python.parent.mkdir()
    _link(original, python)
    return python


def _copy_packages(base: Path, venv: Path) -> Path:
    """A virtual environment with the packages and commands of this one."""
    subprocess.run([base, "-m", "venv", "--without-pip", venv], check=True)
    [packages] = venv.glob("lib/*/site-packages")
    _link_tree(Path(sysconfig.get_path("purelib")), packages)
    python = venv / "bin" / "python"
    for command in Path(sysconfig.get_path("scripts")).iterdir():
        copy = python.with_name(command.name)
        if copy.exists() or not command.is_file():
            continue
        with command.open("rb") as file:
            first = file.readline(4096)
            if first.startswith(b"#!") and b"python" in first:
                copy.write_bytes(b"#!%s\n%s" % (bytes(python), file.read()))
                copy.chmod(0o755)
            else:
                _link(command, copy)
    return python


def _link_tree(source: Path, target: Path, *left_out: str) -> Path:
    return shutil.copytree(
        source,
        target,
        ignore=shutil.ignore_patterns(*left_out),
        copy_function=_link,
        ignore_dangling_symlinks=True,
        dirs_exist_ok=True,
    )


def _link(source: str | Path, target: str | Path) -> None:
    """A hard link where that is possible, and otherwise a copy."""
    try:
        os.link(os.path.realpath(source), target)
    except OSError:
        shutil.copy2(source, target)
