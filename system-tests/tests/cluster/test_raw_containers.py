"""A raw container, whose helper runs as a process."""

from cluster.tools import MARKS, check_raw_files

pytestmark = MARKS


def test_raw_container_gets_and_leaves_files(backend, cluster, tmp_path):
    # The stand-in node mounts nothing.
    (tmp_path / "out").mkdir()
    check_raw_files(backend, cluster, tmp_path, folder=tmp_path)
