"""Images for the real node, made of Debian's and PyPI's packages with no registry."""

import fcntl
import hashlib
import inspect
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from rig import conda
from rig.images import run
from rig.package import LAUNCHER, ROOT, built

SCRIPT = Path(__file__).with_name("real-cluster")
# The pins of what the images of the product hold.
PINS = ROOT / "deploy" / "image" / "requirements.txt"
DEBIAN_PACKAGES = ("python3", "libstdc++6", "busybox-static", "tar", "gzip")
CONFIG = '{"Env": ["PATH=/usr/local/bin:/usr/bin:/bin"], "WorkingDir": "/root"}'


class Image:
    """Is built on first use, and again whenever `inputs` have changed."""

    def __init__(self, kind: str, fill: Callable[[Path], None], *inputs: str) -> None:
        recipe = "\n".join([inspect.getsource(fill), CONFIG, *DEBIAN_PACKAGES, *inputs])
        self._kind, self._fill = kind, fill
        self._tag = hashlib.sha256(recipe.encode()).hexdigest()[:12]
        self.name = f"localhost/{kind}:{self._tag}"

    def archive(self) -> Path:
        folder = conda.cache() / "node-images"
        folder.mkdir(exist_ok=True)
        archive = folder / f"{self._kind}-{self._tag}.tar"
        with (folder / f"{self._kind}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not archive.exists():
                earlier = folder.glob(f"{self._kind}-*.tar")
                for old in sorted(earlier, key=os.path.getmtime)[:-2]:
                    old.unlink()
                with tempfile.TemporaryDirectory(dir=folder) as draft:
                    root = Path(draft, "root")
                    shutil.copytree(_debian(), root, symlinks=True)
                    self._fill(root)
                    run(SCRIPT, "pack", archive, self.name, root, CONFIG)
        return archive


def task() -> Image:
    """Python, flytekit and busybox's commands."""
    return _python("task", "flytekit")


def task_with_frames() -> Image:
    """Also has what the conformance suite imports, which nearly triples its size."""
    return _python("frames", "flytekit", "pandas", "pyarrow", "pydantic")


def helper() -> Image:
    """Has Java, and the package's jars where the gateway's image has its own.

    It needs no network once `task` has been built.
    """
    app = built(LAUNCHER, "package").parents[1] / "lib"

    def fill(root: Path) -> None:
        modules = "java.se,jdk.crypto.ec,jdk.net,jdk.unsupported"
        run("jlink", "--add-modules", modules, "--output", root / "opt/java")
        (root / "usr/local/bin/java").symlink_to("/opt/java/bin/java")
        servers = shutil.ignore_patterns("*zonky*", "org.apache.kafka.*", "*rocksdb*")
        shutil.copytree(app, root / "app", ignore=servers)

    return Image("helper", fill, f"{app} {os.path.getmtime(app / 'quarkus-run.jar')}")


def _python(kind: str, *names: str) -> Image:
    recipe = inspect.getsource(_install), PINS.read_text(), *names
    return Image(kind, lambda root: _install(root, names), *recipe)


def _install(root: Path, names: Sequence[str]) -> None:
    python = (root / "usr/bin/python3").resolve().name
    packages = root / "usr/local/lib" / python / "dist-packages"
    pins = root.with_name("pins.txt")
    pins.write_text(re.sub(r"\[.*]", "", PINS.read_text()))
    run(
        *(Path(sys.executable).with_name("uv"), "pip", "install", "--quiet"),
        *("--python", sys.executable, "--link-mode=copy", "--target", packages),
        f"--python-version={python.removeprefix('python')}",
        *(f"--constraint={pins}", *names),
    )
    for command in (packages / "bin").iterdir():
        script = root / "usr/local/bin" / command.name
        script.write_text(re.sub("^#!.*", "#!/usr/bin/python3", command.read_text()))
        script.chmod(0o755)
    # Otherwise every container would compile what it imports.
    chroot = shutil.which("chroot", path="/usr/sbin:/usr/bin") or "chroot"
    folders = [f"/usr/lib/{python}", f"/{packages.relative_to(root)}"]
    run(chroot, root, "/usr/bin/python3", "-m", "compileall", "-q", *folders)


def _debian() -> Path:
    """A root file system of `DEBIAN_PACKAGES` and what they need, only unpacked."""
    tag = hashlib.sha256(" ".join(DEBIAN_PACKAGES).encode()).hexdigest()[:12]
    final = conda.cache() / "node-images" / f"debian-{tag}"
    if final.exists():
        return final
    with tempfile.TemporaryDirectory(dir=final.parent) as draft:
        root = Path(draft, "root")
        for folder in ("usr/local/bin", "root", "tmp", "etc", "bin"):
            (root / folder).mkdir(parents=True)
        (root / "tmp").chmod(0o1777)
        (root / "etc/passwd").write_text("root:x:0:0:root:/root:/bin/sh\n")
        # With an empty list of installed packages, apt fetches every dependency.
        nothing = (
            "-o",
            "Dir::State::status=/dev/null",
            "-o",
            "APT::Sandbox::User=root",
        )
        into = ("-o", f"Dir::Cache::archives={draft}", "-o", f"Dir::Cache={draft}")
        fetch = ("install", "--yes", "--download-only", "--no-install-recommends")
        run("apt-get", "-qq", "update")
        run("apt-get", "-qq", *nothing, *into, *fetch, *DEBIAN_PACKAGES)
        for package in Path(draft).glob("*.deb"):
            subprocess.run(["dpkg", "-x", package, root], check=True)
        for unused in ("doc", "man", "locale", "info"):
            shutil.rmtree(root / "usr/share" / unused, ignore_errors=True)
        for applet in run(root / "bin/busybox", "--list").split():
            if not os.path.lexists(root / "bin" / applet):
                (root / "bin" / applet).symlink_to("busybox")
        root.rename(final)
    return final
