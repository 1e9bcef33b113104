"""An attempt's log on this host, which never takes more than three segments.

The first segment is the file `log`. Each later one is `log.OFFSET`, named after its first byte's
place in all that the task has printed. The first and the last two are kept.
"""

from __future__ import annotations

import contextlib
import glob
import os

# More than the blob store keeps, so that the last two segments hold all of that.
SEGMENT_BYTES = 9 << 20


def open_segment(path: str) -> int:
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)


def length(path: str) -> int:
    """Of all that the task has printed."""
    for start, segment in _segments(path):
        with contextlib.suppress(OSError):
            return start + os.path.getsize(segment)
    return 0


def read(path: str, offset: int, count: int) -> bytes:
    """Gives fewer bytes if a segment has been deleted meanwhile."""
    data = b""
    for start, segment in reversed(_segments(path)):
        at = offset + len(data) - start
        if at >= 0 and len(data) < count:
            with contextlib.suppress(OSError), open(segment, "rb") as file:
                file.seek(at)
                data += file.read(count - len(data))
    return data


def _segments(path: str) -> list[tuple[int, str]]:
    """With the offsets of their first bytes, the last one first."""
    later = glob.glob(f"{glob.escape(path)}.*")
    starts = [(int(name.rpartition(".")[2]), name) for name in later]
    return sorted([(0, path), *starts], reverse=True)


class Log:
    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor = open_segment(path)
        self._start = 0
        self._end = os.fstat(self._descriptor).st_size
        self._later_segments: list[str] = []

    def write(self, data: bytes) -> None:
        """What a full disk does not take is dropped, and the task goes on."""
        with contextlib.suppress(OSError):
            if self._end - self._start >= SEGMENT_BYTES:
                self._begin_segment()
            self._end += os.write(self._descriptor, data)

    def _begin_segment(self) -> None:
        path = f"{self._path}.{self._end}"
        descriptor = open_segment(path)
        os.close(self._descriptor)
        self._descriptor, self._start = descriptor, self._end
        self._later_segments.append(path)
        if len(self._later_segments) > 2:
            os.unlink(self._later_segments.pop(0))
