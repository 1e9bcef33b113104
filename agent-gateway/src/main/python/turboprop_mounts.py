"""Gives an attempt a view of the file system in which it cannot harm others.

In a mount namespace of its own, an overlay covers each temporary folder and the blob store. The task
reads what the host has there, and what it changes goes to a layer in the attempt's folder. The
folders that are meant for its outputs are then bound on top, so that those writes are real.
"""

from __future__ import annotations

import contextlib
import os
import re
import stat

import turboprop_linux as linux
from turboprop_request import Request

TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")
SHARED_MEMORY = "/dev/shm"

# In the attempt's folder.
LAYERS = "layers"

_LISTENING = "00010000"


def enter_namespace() -> None:
    """Keeps the user's ids. A user namespace is added only if the user may not mount."""
    try:
        linux.unshare(linux.CLONE_NEWNS)
    except PermissionError:
        user, group = os.geteuid(), os.getegid()
        linux.unshare(linux.CLONE_NEWUSER | linux.CLONE_NEWNS)
        for name, text in (
            ("setgroups", "deny"),
            ("uid_map", f"{user} {user} 1"),
            ("gid_map", f"{group} {group} 1"),
        ):
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    linux.mount("none", "/", flags=linux.MS_REC | linux.MS_SLAVE)


def isolate(request: Request) -> None:
    enter_namespace()
    temporary = {os.path.realpath(path) for path in TEMPORARY if os.path.isdir(path)}
    protected = [*request.stores, *request.protected]
    real = [*_mounts_under(temporary), *_sockets_under(temporary)]
    with contextlib.ExitStack() as handles:
        # A handle still leads to the host's folder after a mount has covered it.
        host: dict[str, str] = {}
        for path in (*temporary, *protected, *real, request.folder, *request.outputs):
            with contextlib.suppress(FileNotFoundError, PermissionError):
                descriptor = os.open(path, os.O_PATH)
                handles.callback(os.close, descriptor)
                host[path] = f"/proc/self/fd/{descriptor}"

        layers = os.path.join(host[request.folder], LAYERS)
        for path in sorted(temporary):
            layer = os.path.join(layers, path.replace("/", "_"))
            os.makedirs(layer)
            if path == os.path.realpath(SHARED_MEMORY):
                linux.mount("tmpfs", layer, "tmpfs")
            _make_private(path, host[path], layer)
        for path in real:
            with contextlib.suppress(OSError, KeyError):
                _bind(host[path], path)
        _bind(host[request.folder], request.folder)

        for path in protected:
            _protect(path, host[path], layer_of(request, path))
        for path in request.outputs:
            _bind(host[path], path)
        if any(_is_under(request.folder, {path}) for path in protected):
            _bind(host[request.folder], request.folder)


def drop_privileges() -> None:
    """A user namespace grants every capability in it, which only `exec` would take away."""
    if os.geteuid() != 0:
        linux.drop_capabilities()


def layer_of(request: Request, path: str) -> str:
    """The folder whose `upper` holds what the task has changed in a store or a protected folder."""
    number = [*request.stores, *request.protected].index(path)
    return request.path(os.path.join(LAYERS, str(number)))


def _make_private(path: str, host: str, layer: str) -> None:
    try:
        _overlay(path, host, layer)
    except OSError:
        # No overlay can be written to NFS or to another overlay, and an ordinary user cannot lay
        # one over a folder with mounts in it. The host's entries are then there to read only.
        own = os.path.join(layer, "own")
        os.mkdir(own)
        os.chmod(own, stat.S_IMODE(os.stat(host).st_mode))
        _bind(own, path)
        for name in os.listdir(host):
            with contextlib.suppress(OSError):
                _show(os.path.join(host, name), os.path.join(path, name))


def _show(entry: str, place: str) -> None:
    if os.path.islink(entry):
        os.symlink(os.readlink(entry), place)
        return
    if os.path.isdir(entry):
        os.mkdir(place)
    else:
        os.mknod(place)
    _bind_read_only(entry, place)


def _protect(path: str, host: str, layer: str) -> None:
    try:
        _overlay(path, host, layer)
    except OSError:
        _bind_read_only(host, path)


def _overlay(path: str, host: str, layer: str) -> None:
    for name in ("upper", "work"):
        os.makedirs(os.path.join(layer, name))
    os.chmod(os.path.join(layer, "upper"), stat.S_IMODE(os.stat(host).st_mode))
    # The options would need escaping for a path with a comma or a colon, which a handle never has.
    descriptor = os.open(layer, os.O_PATH)
    try:
        place = f"/proc/self/fd/{descriptor}"
        # Without `volatile`, the unmount would flush the whole disk.
        options = f"lowerdir={host},upperdir={place}/upper,workdir={place}/work"
        linux.mount("overlay", path, "overlay", 0, f"{options},volatile,userxattr")
    finally:
        os.close(descriptor)


def _bind(source: str, target: str) -> None:
    linux.mount(source, target, flags=linux.MS_BIND | linux.MS_REC)


def _bind_read_only(source: str, target: str) -> None:
    _bind(source, target)
    # A user namespace may not clear these flags, so the remount must repeat them.
    locked = linux.MS_NOSUID | linux.MS_NODEV | linux.MS_NOEXEC
    flags = linux.MS_REMOUNT | linux.MS_BIND | linux.MS_RDONLY
    linux.mount("none", target, flags=flags | os.statvfs(target).f_flag & locked)


def _mounts_under(folders: set[str]) -> list[str]:
    """An overlay shows one file system, and would hide the volumes that are mounted in it."""
    with open("/proc/self/mountinfo", errors="surrogateescape") as mounts:
        points = [line.split(" ")[4] for line in mounts]
    return [
        re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), point)
        for point in points
        if _is_under(point, folders)
    ]


def _sockets_under(folders: set[str]) -> list[str]:
    """No connection passes through an overlay, as one to an SSH agent or a database would have to."""
    with (
        contextlib.suppress(OSError),
        open("/proc/net/unix", errors="surrogateescape") as sockets,
    ):
        rows = [line.rstrip("\n").split(maxsplit=7) for line in sockets]
        return [
            row[7]
            for row in rows
            if len(row) == 8 and row[3] == _LISTENING and _is_under(row[7], folders)
        ]
    return []


def _is_under(path: str, folders: set[str]) -> bool:
    return any(path.startswith(folder + "/") for folder in folders)
