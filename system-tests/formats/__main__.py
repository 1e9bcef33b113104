"""Writes the fixture of the formats that the built package has."""

import argparse
import shutil
import socket
import sys
import tempfile
from pathlib import Path

from formats.database import format_name
from formats.fixture import FIXTURES
from formats.scenario import Scenario
from formats.world import empty_world
from rig.package import ROOT


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m formats", description=__doc__)
    parser.add_argument(
        "--overwrite", action="store_true", help="replace this format's fixture"
    )
    overwrite = parser.parse_args().overwrite
    target = FIXTURES / format_name()
    if target.exists() and not overwrite:
        sys.exit(
            f"Cannot write {target.relative_to(ROOT)}: it exists. A new format needs a"
            " new migration; to replace one that was never released, pass --overwrite."
        )

    folder = Path(tempfile.mkdtemp(prefix="turboprop-fixture-"))
    print(f"Working in {folder}, which stays if this fails", flush=True)
    with empty_world(folder) as world:
        world.sandbox.start()
        fixture = Scenario(world).play()
    private = {
        "the working folder": folder.name,
        "the checkout's path": f"{ROOT}/",
        "the Python's path": sys.executable,
        "the database's password": world.database["password"],
    }
    # A shorter name would be found by chance.
    if len(host := socket.gethostname()) >= 8:
        private["the host's name"] = host
    if leaks := [what for what, text in private.items() if fixture.mentions(text)]:
        sys.exit(f"Cannot keep the fixture: it holds {' and '.join(leaks)}")
    if target.exists():
        shutil.rmtree(target)
    fixture.write(target)
    shutil.rmtree(folder)
    print(f"Wrote {target.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
