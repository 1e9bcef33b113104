"""Links and anchors of the manual, and imports of the protos, wherever they are shipped."""

import os
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from rig.package import ARCHIVE, ROOT, VERSION, built, wheel

NOT_SOURCE = {"dist", "node_modules", "target"}
JARS_AND_JAVA = re.compile(r"/(lib|runtime|sdk/java)/")


def pages(root):
    for folder, folders, files in os.walk(root):
        folders[:] = [f for f in folders if f not in NOT_SOURCE and f[0] != "."]
        yield from (Path(folder, name) for name in files if name.endswith(".md"))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", it.lower()).replace(" ", "-") for it in headings}


def broken_links(root):
    for page in pages(root):
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
            path, _, anchor = link.partition("#")
            target = (page.parent / path if path else page).resolve()
            exists = target.exists() and target.is_relative_to(root.resolve())
            if not exists or (anchor and anchor not in anchors(target)):
                yield f"{page.relative_to(root)}: {link}"


@pytest.fixture(scope="module", params=["tarball", "wheel"])
def home(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "wheel":
        with zipfile.ZipFile(wheel()) as archive:
            names = [n for n in archive.namelist() if not JARS_AND_JAVA.search(n)]
            archive.extractall(folder, names)
        return folder / "turboprop_server" / "home"
    with tarfile.open(built(ARCHIVE, "dist")) as archive:
        members = (m for m in archive if not JARS_AND_JAVA.search(m.name))
        archive.extractall(folder, members, filter="data")
    return folder / f"turboprop-{VERSION}"


def test_links_in_the_repository():
    assert ROOT / "docs" / "architecture.md" in pages(ROOT)
    assert list(broken_links(ROOT)) == []


def test_links_in_the_package(home):
    assert "](docs/using/sandbox.md)" in (home / "README.md").read_text()
    assert list(broken_links(home)) == []


def test_the_shipped_protos_compile_on_their_own(home, tmp_path):
    protos = home / "sdk" / "proto"
    files = [str(file.relative_to(protos)) for file in protos.rglob("*.proto")]
    assert "turboprop/v1/api.proto" in files
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I."]
    output = f"--descriptor_set_out={tmp_path / 'all'}"
    subprocess.run([*protoc, output, *files], cwd=protos, check=True)
