"""`python -m rig.on_node [--chart] COMMAND...` runs a command on a real node.

The cluster is a new one, which ends with the command. If REAL_CLUSTER names a folder,
it is the one in that folder, which is started if need be and left running.

With --chart the node gets the images that `make images` has built with podman, and the
tests install Turboprop with the Helm chart.
"""

import fcntl
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rig import buckets, chart_cluster, conda, node_images
from rig.node_images import SCRIPT


@contextmanager
def cluster() -> Iterator[Path]:
    if named := os.environ.get("REAL_CLUSTER"):
        with (conda.cache() / "real-cluster.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not Path(named, "cgroups").exists():
                subprocess.run([SCRIPT, "up", named], stdout=sys.stderr, check=True)
        yield Path(named)
        return
    home = Path(tempfile.mkdtemp(prefix="turboprop-node-"))
    subprocess.run([SCRIPT, "up", home], stdout=sys.stderr, check=True)
    try:
        yield home
    except BaseException:
        logs = shutil.copytree(home / "logs", f"{home}-logs")
        print(f"The cluster's logs are in {logs}", file=sys.stderr)
        raise
    finally:
        subprocess.run([SCRIPT, "down", home], check=True)


def main(command: Sequence[str]) -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Nothing can be downloaded inside.
    buckets.installed("install-minio")
    node_images.task().archive()
    if with_chart := command[0] == "--chart":
        command = command[1:]
        chart_cluster.download()
    with cluster() as home:
        if with_chart:
            chart_cluster.load_images(home)
            os.environ[chart_cluster.SWITCH] = "true"
        if status := subprocess.call([SCRIPT, "run", home, *command]):
            sys.exit(status)


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
