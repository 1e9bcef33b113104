"""What a task can rely on when it runs as a local process."""

from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from flyteidl.admin.node_execution_pb2 import NodeExecutionGetDataRequest
from flyteidl.core.execution_pb2 import ExecutionError

from flows import contract
from rig import Sandbox


@pytest.fixture
def backend(user_backend):
    return user_backend


@pytest.fixture(scope="module")
def folder(ordinary, folder_of):
    with folder_of(ordinary) as folder:
        yield folder


@pytest.fixture(scope="module")
def tight(folder, ordinary, connect):
    """A sandbox with one slot, secrets, and offloading from 1 MB."""
    (folder / "secrets/db").mkdir(parents=True)
    (folder / "secrets/db/user").write_text("ada\n")
    (folder / "secrets/db/password").write_text("open sesame\n")
    offloading = {"enabled": True, "min-size-in-mb-for-offloading": 1}
    settings = {
        "turboprop": {"process": {"slots": 1, "secretsDir": str(folder / "secrets")}},
        "propeller": {"literal-offloading-config": offloading},
    }
    with Sandbox(folder, settings, user=ordinary) as sandbox:
        yield connect(sandbox)


def test_warm_tasks_share_nothing(backend):
    seen = backend.start(contract.fingerprints, indexes=list(range(8))).result()
    states, draws, folders = zip(*(line.rsplit(" ", 2) for line in seen), strict=True)
    assert set(states) == {"True 1 nothing"}
    assert len(set(draws)) == len(set(folders)) == 8


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_task_can_have_workers(backend, method):
    assert backend.start(contract.in_workers, method=method).result() == [1, 4, 9]


def test_a_file_outlives_the_folder_that_it_was_written_in(backend):
    assert backend.start(contract.handing_on).result() == "kept"


@pytest.mark.parametrize(
    ("how", "cause"), [("exit", "exit code 42"), ("signal", "signal 9")]
)
def test_a_crash_spends_the_users_retries_and_shows_the_log(backend, how, cause):
    run = backend.start(contract.crashing, how=how)
    error = run.failure()
    assert error.kind == ExecutionError.USER
    assert cause in error.message
    assert "my last words" in error.message
    assert run.attempts("n0") == ["FAILED", "FAILED"]
    [link] = run.tasks("n0")[0].closure.logs
    assert "my last words" in Path(unquote(urlparse(link.uri).path)).read_text()


def test_a_retry_gets_the_latest_checkpoint_that_exists(backend):
    assert backend.start(contract.resume).result() == "halfway"


@pytest.mark.parametrize("fail", [False, True])
def test_a_deck_is_reported_however_the_task_ends(backend, fail):
    run = backend.start(contract.drawing, fail=fail)
    assert run.wait() == ("FAILED" if fail else "SUCCEEDED")
    assert "a picture" in Path(run.node("n0").closure.deck_uri).read_text()


def test_an_output_of_100_mb_reaches_the_next_task(connection):
    assert connection.start(contract.large, megabytes=100).result() == 100


def test_secrets_come_from_a_folder(tight):
    assert tight.start(contract.log_in).result() == "ada:open sesame"


def test_a_large_output_is_offloaded(tight):
    run = tight.start(contract.large, megabytes=3)
    assert run.result() == 3
    request = NodeExecutionGetDataRequest(id=run.node("n0").id)
    outputs = tight.admin.GetNodeExecutionData(request).full_outputs
    assert outputs.literals["o0"].HasField("offloaded_metadata")


def test_an_eager_task_leaves_the_only_slot_to_its_children(tight):
    assert tight.start(contract.add_two, n=1).result() == 3
