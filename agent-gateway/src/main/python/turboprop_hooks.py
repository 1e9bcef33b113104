"""A flytekit plugin for every Python that a task starts: it makes flytekit act as it does in a pod.

flytekit hands a task the stored file itself if its URI is a local path, and copies it anew if the
task hands it on. With these hooks, it takes a path in the blob store for a remote one: it downloads
a copy when the task opens it, and keeps the URI. The gateway describes the task in variables, which
are read on use, since a fork server loads this before there is a task.
"""

from __future__ import annotations

import contextlib
import contextvars
import functools
import json
import os
import re
import stat
from collections.abc import Callable, Iterator
from typing import Any

from flytekit.core.context_manager import FlyteContextManager, SecretsManager
from flytekit.core.data_persistence import FileAccessProvider
from flytekit.core.local_fsspec import FlyteLocalFileSystem
from flytekit.types.directory import FlyteDirectory
from flytekit.types.file import FlyteFile
from flytekit.types.structured.structured_dataset import (
    StructuredDatasetTransformerEngine,
)

# JSON lists: the folders that are to act as buckets, and this attempt's own folders in them.
STORES_VARIABLE = "_TURBOPROP_STORES"
OUTPUTS_VARIABLE = "_TURBOPROP_OUTPUTS"
# A JSON object with a message for each secret that was requested and does not exist.
MISSING_SECRETS_VARIABLE = "_TURBOPROP_MISSING_SECRETS"

# uploads/PROJECT/DOMAIN/ROOT/NAME, where flytekit makes the root from an MD5, in base 32.
_UPLOADED = re.compile(r"/_?uploads/[^/]+/[^/]+/[A-Z2-7]{26}=*/[^/]+$")
# .../UID/NODE/ATTEMPT/RANDOM, under any raw output prefix: a cache hit may lead to another one.
_RAW_DATA = re.compile(r"/.*/[0-9a-f]{8}-[0-9a-f-]{27}/[^/]+/\d+/[0-9a-f]{32}(/|$)")

_encoding_dataframe = contextvars.ContextVar("encoding_dataframe", default=False)

_Function = Callable[..., Any]


def _around(owner: type, name: str) -> Callable[[_Function], None]:
    """Replaces a method by a hook that is given it first. An older flytekit may lack the method."""

    def install(hook: _Function) -> None:
        original = getattr(owner, name, None)
        if original is not None:

            @functools.wraps(original)
            def hooked(*arguments: Any, **options: Any) -> Any:
                return hook(original, *arguments, **options)

            is_static = isinstance(vars(owner).get(name), (staticmethod, classmethod))
            setattr(owner, name, staticmethod(hooked) if is_static else hooked)

    return install


def _local(uri: object) -> str:
    return str(uri).removeprefix("file://")


def _is_under(path: str, variable: str) -> bool:
    folders = json.loads(os.environ.get(variable, "[]"))
    return any(path.startswith(folder + "/") for folder in folders)


def _is_stored(uri: object) -> bool:
    path = _local(uri)
    return _is_under(path, STORES_VARIABLE) or bool(_RAW_DATA.match(path))


def _is_finished(uri: object) -> bool:
    """Whether this is a file that a client or another attempt has stored."""
    path = _local(uri)
    if not (_is_stored(path) and os.path.isfile(path)):
        return False
    is_read_only = not os.stat(path).st_mode & stat.S_IWUSR
    is_others = _UPLOADED.search(path) or _RAW_DATA.match(path)
    return (is_read_only or bool(is_others)) and not _is_under(path, OUTPUTS_VARIABLE)


def _only_file(files: Any, folder: object) -> str | None:
    """A client names an uploaded folder of one file after that file, which no store can list."""
    uri = str(folder)
    is_file = _UPLOADED.search(uri) and files.get_filesystem_for_path(uri).isfile(uri)
    return uri if is_file else None


@_around(FileAccessProvider, "is_remote")
def _is_remote(original: _Function, path: object) -> bool:
    return bool(original(path)) or (not _encoding_dataframe.get() and _is_stored(path))


@_around(StructuredDatasetTransformerEngine, "encode")
def _encode(original: _Function, *arguments: Any, **options: Any) -> Any:
    """An encoder creates its folder only for a local path."""
    token = _encoding_dataframe.set(True)
    try:
        return original(*arguments, **options)
    finally:
        _encoding_dataframe.reset(token)


@_around(FileAccessProvider, "get_random_remote_path")
def _random_remote_path(original: _Function, *arguments: Any, **options: Any) -> Any:
    """In a bucket, any library can write to a new name at once."""
    uri = original(*arguments, **options)
    if _is_stored(uri):
        os.makedirs(os.path.dirname(_local(uri)), exist_ok=True)
    return uri


@_around(FileAccessProvider, "get")
def _get(
    original: _Function,
    self: Any,
    from_path: str,
    to_path: str,
    recursive: bool = False,
    **options: Any,
) -> Any:
    if recursive and _only_file(self, from_path):
        to_path, recursive = os.path.join(to_path, os.path.basename(from_path)), False
    return original(self, from_path, to_path, recursive, **options)


@_around(FileAccessProvider, "put_data")
def _put_data(original: _Function, *arguments: Any, **options: Any) -> Any:
    """A deck comes with S3's and Google's options for its type, on which a newer adlfs fails."""
    if any(str(each).startswith(("abfs://", "abfss://")) for each in arguments):
        options.pop("ContentType", None)
        options.pop("content_type", None)
    return original(*arguments, **options)


@_around(FlyteDirectory, "listdir")
def _listdir(original: _Function, directory: Any) -> Any:
    files = FlyteContextManager.current_context().file_access
    only = _only_file(files, directory.remote_source)
    return [FlyteFile(only)] if only else original(directory)


@_around(FlyteDirectory, "crawl")
def _crawl(original: _Function, self: Any, *arguments: Any, **options: Any) -> Any:
    files = FlyteContextManager.current_context().file_access
    only = _only_file(files, self.remote_source)
    if not only:
        return original(self, *arguments, **options)
    folder, name = only.rsplit("/", 1)
    if options.get("detail"):
        return iter([(folder, {name: files.get_filesystem_for_path(only).info(only)})])
    return iter([(folder, name)])


@_around(FlyteLocalFileSystem, "put_file")
def _put_file(
    original: _Function, self: Any, source: str, target: str, **options: Any
) -> Any:
    if _is_finished(target):
        raise PermissionError(f"Cannot upload to {target}: stored data never changes")
    return original(self, source, target, **options)


@_around(FlyteFile, "open")
@contextlib.contextmanager
def _open(
    original: _Function, self: Any, mode: str, *arguments: Any, **options: Any
) -> Iterator[Any]:
    """Writing to an input goes to the task's copy, and so does all reading once there is one."""
    source = self.remote_source
    uses_copy = self.downloaded or any(letter in mode for letter in "wax+")
    if uses_copy and source and _is_finished(source):
        with open(self.download(), mode) as copy:
            yield copy
    else:
        with original(self, mode, *arguments, **options) as file:
            yield file


@_around(SecretsManager, "get")
def _get_secret(
    original: _Function,
    self: Any,
    group: str | None = None,
    key: str | None = None,
    group_version: str | None = None,
    *arguments: Any,
    **options: Any,
) -> Any:
    """flytekit's own message tells the user to request the secret, which the task has done."""
    try:
        return original(self, group, key, group_version, *arguments, **options)
    except ValueError:
        missing = json.loads(os.environ.get(MISSING_SECRETS_VARIABLE, "{}"))
        name = "/".join(filter(None, (group, group_version, key))).lower()
        if name in missing:
            raise ValueError(missing[name]) from None
        raise
