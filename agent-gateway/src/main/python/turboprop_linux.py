"""The system calls of Linux that Python's `os` lacks. Each raises OSError, also on other systems."""

from __future__ import annotations

import ctypes
import errno
import os
import sys

CLONE_NEWNS = 0x00020000
CLONE_NEWUSER = 0x10000000

MS_RDONLY = 1
MS_NOSUID = 2
MS_NODEV = 4
MS_NOEXEC = 8
MS_REMOUNT = 32
MS_BIND = 1 << 12
MS_REC = 1 << 14
MS_SLAVE = 1 << 19

_PR_SET_CHILD_SUBREAPER = 36
_CAPABILITY_VERSION_3 = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)


def unshare(flags: int) -> None:
    _call("unshare", None, flags)


def mount(
    source: str, target: str, kind: str = "", flags: int = 0, options: str = ""
) -> None:
    texts = [os.fsencode(text) for text in (source, target, kind)]
    _call("mount", target, *texts, ctypes.c_ulong(flags), options.encode())


def become_subreaper() -> None:
    """Descendants that lose their parent become children of this process."""
    arguments = [ctypes.c_ulong(value) for value in (1, 0, 0, 0)]
    _call("prctl", None, _PR_SET_CHILD_SUBREAPER, *arguments)


def drop_capabilities() -> None:
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
    _call("capset", None, header, (ctypes.c_uint32 * 6)())


def _call(name: str, path: str | None, *arguments: object) -> None:
    if sys.platform != "linux":
        raise OSError(errno.ENOSYS, f"{name} needs Linux")
    if getattr(_libc, name)(*arguments) != 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}", path)
