"""`python -m rig.archives` saves the classes that each built service loads as it starts.

The rig's later starts of that build find them there, and need not read and verify them.
"""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import get_args

from rig.installation import Installation, ServiceName
from rig.package import class_archive


def missing_archives() -> dict[ServiceName, Path]:
    archives = {}
    for name in get_args(ServiceName):
        # Only `make services` builds them, and the tests of a sandbox do without.
        with suppress(FileNotFoundError):
            archives[name] = class_archive(name)
    return {name: file for name, file in archives.items() if not file.exists()}


def save(archives: dict[ServiceName, Path]) -> None:
    with (
        tempfile.TemporaryDirectory(prefix="turboprop-archives-") as folder,
        Installation(Path(folder), partitions=1) as installation,
    ):
        for name, file in archives.items():
            draft = file.with_suffix(".draft")
            installation.add(name, java_options=[f"-XX:ArchiveClassesAtExit={draft}"])
        installation.wait_for_services()
    for file in archives.values():
        for outdated in file.parent.glob("classes-*.jsa"):
            outdated.unlink()
        # A Java that cannot save classes costs only time.
        with suppress(FileNotFoundError):
            file.with_suffix(".draft").replace(file)


if wanted := missing_archives():
    save(wanted)
