"""Raw containers, with real volumes and the helper's image."""

import pytest

from cluster.tools import check_raw_files, start_raw
from flows import pods


@pytest.fixture(scope="module", autouse=True)
def helper(cluster):
    cluster.load_helper()


def test_raw_container_gets_and_leaves_files(backend, cluster, tmp_path):
    check_raw_files(backend, cluster, tmp_path)


def test_raw_containers_pass_large_and_empty_files(backend, tmp_path, shared_path):
    script = (
        "echo 0 >out/twice; mkdir out/tree; cd out/tree; touch nil; seq 3000000 >big"
    )
    run = start_raw(backend, tmp_path, script)
    assert run.wait() == "SUCCEEDED", run.execution.closure.error
    tree = run.synced().outputs.literals["tree"]
    copying = backend.launch(pods.raw_copy(shared_path), {"tree": tree})
    assert copying.wait() == "SUCCEEDED", copying.execution.closure.error
    assert (shared_path / "tree/nil").read_text() == ""
    numbers = (shared_path / "tree/big").read_text().splitlines()
    is_whole = numbers == [str(n + 1) for n in range(3_000_000)]
    assert is_whole


def test_raw_container_reports_its_error(backend, tmp_path):
    run = start_raw(backend, tmp_path, "echo no thanks >out/_ERROR")
    assert run.failure().message.endswith("(USER): no thanks")
