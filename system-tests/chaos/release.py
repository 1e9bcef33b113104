"""The last release, which an upgrade begins on."""

import shutil
import subprocess
from pathlib import Path

from rig.installation import ServiceName
from rig.package import ROOT, service_jar

COMMIT = "3a698dc"


def build() -> Path:
    """Its source with the services built, which is kept for later runs."""
    folder = ROOT / "target" / f"release-{COMMIT}"
    done = folder / "built"
    if not done.exists():
        print(f"building the last release in {folder}", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        archive = ["git", "-C", str(ROOT), "archive", COMMIT]
        source = subprocess.run(archive, stdout=subprocess.PIPE, check=True).stdout
        subprocess.run(["tar", "-x", "-C", folder], input=source, check=True)
        subprocess.run(["make", "-C", folder, "services"], check=True)
        done.touch()
    return folder


def jar(release: Path, service: ServiceName) -> Path:
    return release / service_jar(service).relative_to(ROOT)
