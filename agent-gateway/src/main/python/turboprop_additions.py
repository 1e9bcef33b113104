"""Keeps the files that a task adds to a store outside its own output folders, as a bucket would."""

from __future__ import annotations

import os
import shutil
import stat

from turboprop_mounts import layer_of
from turboprop_request import Request


class Additions:
    def __init__(self, request: Request) -> None:
        """Make it before the mounts cover the stores, and close it in the task's process."""
        self._request = request
        stores = request.stores if request.isolated else []
        self._real = {store: os.open(store, os.O_RDONLY) for store in stores}

    def close(self) -> None:
        for descriptor in self._real.values():
            os.close(descriptor)

    def keep(self) -> None:
        """Copies new files to the real store. Changes to existing files are dropped, with a note."""
        discarded: list[str] = []
        for store, descriptor in self._real.items():
            upper = os.path.join(layer_of(self._request, store), "upper")
            if os.path.isdir(upper):
                discarded += _merge(upper, f"/proc/self/fd/{descriptor}", store)
        if discarded:
            self._request.note(
                f"The task changed stored data, such as {discarded[0]}, for itself only."
            )


def _merge(upper: str, real: str, name: str) -> list[str]:
    """Returns the paths that it did not copy. It copies no file of a folder with a deletion."""
    entries = list(os.scandir(upper))
    # An overlay marks a removed name with a device, and a folder that was made anew as opaque.
    removed = [
        each
        for each in entries
        if stat.S_ISCHR(each.stat(follow_symlinks=False).st_mode)
    ]
    if os.path.isdir(real) and "user.overlay.opaque" in os.listxattr(upper):
        return [name]
    discarded = [os.path.join(name, each.name) for each in removed]
    for entry in entries:
        target, path = os.path.join(real, entry.name), os.path.join(name, entry.name)
        if entry.is_dir(follow_symlinks=False):
            if not os.path.isfile(target) and (os.path.isdir(target) or not removed):
                discarded += _merge(entry.path, target, path)
        elif entry.is_file(follow_symlinks=False):
            if removed or os.path.lexists(target):
                discarded.append(path)
            else:
                _store(entry.path, target)
    return discarded


def _store(source: str, target: str) -> None:
    """Readers see all of the file or none, and it is on disk before the attempt is reported."""
    folder = os.path.dirname(target)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".unfinished-{os.getpid()}")
    shutil.copyfile(source, draft)
    os.chmod(draft, 0o444)
    _flush(draft)
    os.replace(draft, target)
    _flush(folder)


def _flush(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
