"""Keeps a task's code out of the image's folders, which all attempts in a warm pod share.

There, a link in the working folder stands in for each large file or folder of the image. Before
code is unpacked through such a link, the link becomes a real folder of links to its entries.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path


def in_working_folder() -> list[Path]:
    return [path for path in Path().iterdir() if path.is_symlink()]


def make_room_for(names: Iterable[str]) -> None:
    """Prepares the working folder for an archive with these members."""
    if not in_working_folder():
        return
    for path in map(Path, names):
        for step in (*reversed(path.parents), path):
            _open(step)
        if path.is_symlink() and not path.is_dir():
            path.unlink()


def open_all(links: Iterable[Path]) -> None:
    """Prepares for `tar` and an unknown archive. It replaces a link to a file by itself."""
    for link in links:
        if _open(link):
            open_all(link.iterdir())


def _open(link: Path) -> bool:
    """Leaves a link to a volume, since the task's writes are meant to reach it."""
    if not link.is_symlink() or not link.is_dir():
        return False
    target = link.parent / os.readlink(link)
    # The image's own links stay too. They can form a loop.
    if target.is_symlink() or os.path.ismount(target) or not os.access(target, os.R_OK):
        return False
    entries = list(target.absolute().iterdir())
    link.unlink()
    link.mkdir()
    for entry in entries:
        (link / entry.name).symlink_to(entry)
    return True
