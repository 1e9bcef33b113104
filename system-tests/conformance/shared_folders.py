"""Folders for the files through which a test and its tasks talk.

What a task writes to /tmp, /var/tmp and /dev/shm is its own, and it may miss what appears
there after it began. So pytest's `tmp_path` will not do for a journal or a gate.
"""

import os
import pwd
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PRIVATE_TO_TASKS = ("/tmp", "/var/tmp", "/dev/shm")


def make_shared_folder(prefix: str = "test-") -> Path:
    """A new folder, which the caller removes. Under root, `nobody` can write it too."""
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=_parent()))
    if os.geteuid() == 0:
        os.chown(folder, -1, pwd.getpwnam("nobody").pw_gid)
        folder.chmod(0o2770)
    return folder


@contextmanager
def shared_folder() -> Iterator[Path]:
    folder = make_shared_folder()
    try:
        yield folder
    finally:
        # A task that is being aborted may still write to it.
        shutil.rmtree(folder, ignore_errors=True)


def shared_file(path: Path) -> Path:
    """Create an empty file that all who can write its shared folder can write."""
    path.touch()
    path.chmod(0o660)
    return path


def _parent() -> Path:
    own = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    # Root's home is closed to `nobody`.
    cache = "/var/cache" if os.geteuid() == 0 else own
    parent = Path(cache, "turboprop-tests").resolve()
    if any(parent.is_relative_to(Path(each).resolve()) for each in PRIVATE_TO_TASKS):
        raise RuntimeError(
            f"Cannot share files with tasks in {parent}, as each task has its own: "
            f"set XDG_CACHE_HOME to a folder outside {', '.join(PRIVATE_TO_TASKS)}"
        )
    parent.mkdir(parents=True, exist_ok=True)
    if os.geteuid() == 0:
        parent.chmod(0o711)
    return parent
