"""In a warm pod, a task's code is unpacked beside the image's files, and never into them."""

import runpy
import subprocess
import tarfile
from pathlib import Path

import pytest

from rig.package import ROOT

LINKS = runpy.run_path(ROOT / "agent-gateway/src/main/python/turboprop_links.py")


def files(folder):
    found = subprocess.check_output(["find", "-L", ".", "-type", "f"], cwd=folder)
    return {name[2:]: Path(folder, name).read_text() for name in found.decode().split()}


def write(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize("start", ["warm", "cold"])
def test_code_joins_the_images_files_and_changes_none(tmp_path, monkeypatch, start):
    image = {"pkg/model.bin": "weights", "pkg/sub/tasks.py": "old", "main.py": "old"}
    code = {"pkg/sub/tasks.py": "new", "pkg/sub/extra.py": "new", "main.py": "new"}
    write(tmp_path / "image", image)
    write(tmp_path / "code", code)
    archive = tmp_path / "code.tar"
    subprocess.run(["tar", "-cf", archive, *code], cwd=tmp_path / "code", check=True)
    (tmp_path / "cwd").mkdir()
    monkeypatch.chdir(tmp_path / "cwd")
    for entry in (tmp_path / "image").iterdir():
        Path(entry.name).symlink_to(entry)

    if start == "warm":
        with tarfile.open(archive) as members:
            LINKS["make_room_for"](members.getnames())
            members.extraction_filter = getattr(tarfile, "tar_filter", None)
            members.extractall()
    else:
        LINKS["open_all"](LINKS["in_working_folder"]())
        subprocess.run(["tar", "-xf", archive], check=True)

    assert files(".") == image | code
    assert files(tmp_path / "image") == image
