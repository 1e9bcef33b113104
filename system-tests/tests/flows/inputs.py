"""Tasks that do with their inputs what they may in a pod."""

import os
import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from flytekit import StructuredDataset, current_context, task, workflow
from flytekit.exceptions.user import FlyteRecoverableException
from flytekit.types.directory import FlyteDirectory
from flytekit.types.file import FlyteFile


@dataclass
class Bundle:
    file: FlyteFile
    folder: FlyteDirectory
    table: StructuredDataset


@task(cache=True, cache_version="1")
def make(key: str) -> tuple[FlyteFile, FlyteDirectory, StructuredDataset, Bundle]:
    Path("folder/inner").mkdir(parents=True)
    for name in ("file.txt", "folder/a.txt", "folder/inner/b.txt"):
        Path(name).write_text("original")

    def values():
        table = StructuredDataset(pd.DataFrame({"text": ["original"]}))
        return FlyteFile("file.txt"), FlyteDirectory("folder"), table

    return *values(), Bundle(*values())


def _contents(file, folder, table):
    files = [Path(file.download()), *Path(folder.download()).rglob("*.txt")]
    return [
        *(each.read_text() for each in files),
        *table.open(pd.DataFrame).all()["text"],
    ]


def _spoil(path):
    """Edits it, moves it away and deletes it."""
    for each in filter(Path.is_file, [path, *path.rglob("*")]):
        with each.open("a") as out:
            out.write("+edit")
    if path.is_dir():
        (path / "added.txt").write_text("added")
    moved = path.rename(uuid.uuid4().hex)
    shutil.rmtree(moved) if moved.is_dir() else moved.unlink()


@task
def spoil(
    how: str,
    file: FlyteFile,
    folder: FlyteDirectory,
    table: StructuredDataset,
    bundle: Bundle,
) -> list[str]:
    """Gives what it found, before it spoilt it."""
    seen = _contents(file, folder, table)
    seen += _contents(bundle.file, bundle.folder, bundle.table)
    if how == "stream":
        with file.open("w") as out:
            out.write("mine")
        with file.open("r") as again:
            assert again.read() == "mine"
    elif how == "by address":
        for uri in (folder.remote_source, table.literal.uri, bundle.table.literal.uri):
            shutil.rmtree(uri)
        os.rename(file.remote_source, file.remote_source + ".old")
    elif how:
        for each in (file, folder, bundle.file, bundle.folder):
            _spoil(Path(each.download()))
    return seen


@workflow
def spoilt(key: str, how: str) -> list[str]:
    file, folder, table, bundle = make(key=key)
    first = spoil(how=how, file=file, folder=folder, table=table, bundle=bundle)
    second = spoil(how="", file=file, folder=folder, table=table, bundle=bundle)
    first >> second
    return second


@task
def hand_on(
    file: FlyteFile, folder: FlyteDirectory, table: StructuredDataset, bundle: Bundle
) -> tuple[FlyteFile, FlyteDirectory, StructuredDataset, Bundle]:
    _contents(file, folder, table)
    return file, folder, table, bundle


@task(cache=True, cache_version="1")
def stamp(
    file: FlyteFile, folder: FlyteDirectory, table: StructuredDataset, bundle: Bundle
) -> str:
    return uuid.uuid4().hex


@workflow
def handed_on(key: str) -> str:
    file, folder, table, bundle = make(key=key)
    file, folder, table, bundle = hand_on(file, folder, table, bundle)
    return stamp(file, folder, table, bundle)


@task
def names(folder: FlyteDirectory) -> list[str]:
    """Each file holds its own name."""
    read = sorted(Path(file).read_text() for file in FlyteDirectory.listdir(folder))
    assert read == sorted(os.listdir(folder))
    # flytekit cannot crawl S3.
    if not folder.remote_source.startswith("s3:"):
        assert read == sorted(name for _, name in folder.crawl())
    return read


@task
def write_in_place() -> tuple[FlyteFile, FlyteDirectory]:
    file, folder = FlyteFile.new_remote_file("direct.txt"), FlyteDirectory.new_remote()
    for each in (file, folder.new_file("first.txt")):
        with each.open("w") as out:
            out.write("direct")
    return file, folder


@task
def upload_beside(folder: FlyteDirectory) -> FlyteFile:
    Path("second.txt").write_text("beside")
    with FlyteFile(f"{folder.remote_source}/third.txt").open("w") as out:
        out.write("streamed")
    return FlyteFile("second.txt", remote_path=f"{folder.remote_source}/second.txt")


@task
def read_all(files: list[FlyteFile], folder: FlyteDirectory) -> list[str]:
    listed = sorted(FlyteDirectory.listdir(folder), key=lambda file: file.remote_source)
    return [Path(file.download()).read_text() for file in [*files, *listed]]


@workflow
def written_in_place() -> list[str]:
    file, folder = write_in_place()
    return read_all(files=[file, upload_beside(folder)], folder=folder)


@task
def overwrite(file: FlyteFile) -> FlyteFile:
    Path("other.txt").write_text("other")
    return FlyteFile("other.txt", remote_path=file.remote_source)


@workflow
def overwritten(key: str) -> FlyteFile:
    return overwrite(make(key=key)[0])


@task(retries=2)
def spoil_checkpoint() -> str:
    checkpoint = current_context().checkpoint
    attempt = int(os.environ["FLYTE_ATTEMPT_NUMBER"])
    if attempt == 0:
        checkpoint.write(b"original")
    elif attempt == 1:
        _spoil(checkpoint.restore())
    else:
        return checkpoint.read().decode()
    raise FlyteRecoverableException("once more")
