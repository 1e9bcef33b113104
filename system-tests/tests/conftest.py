"""Fixtures for every system test. `harness` and `workflows` are the conformance suite's."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

# This must be in force before flytekit is imported, so those imports are in functions.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
pytest.register_assert_rewrite("harness")

from rig import Agents, Sandbox, User
from rig.agents import CONFORMANCE
from rig.users import ordinary_user
from shared_folders import shared_file, shared_folder

PACKAGES = [CONFORMANCE / "workflows", Path(__file__).parent / "flows"]
# These begin first, in this order, so that no worker is left alone with one at the end.
LONGEST = [
    "local",
    "test_chaos.py",
    "test_wheel.py",
    "test_crashes.py",
    "test_sandbox.py",
    "test_disasters.py",
]


def group_of(item):
    return item.path.relative_to(Path(__file__).parent).parts[0]


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """The tests of one file or folder share servers, so one worker runs them all."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
    yield
    rank = {group: place for place, group in enumerate(LONGEST)}
    items.sort(key=lambda item: (rank.get(group_of(item), len(rank)), group_of(item)))


@pytest.fixture(scope="session")
def agents(tmp_path_factory):
    """The conformance agents. A test that would harm them starts its own."""
    with Agents(tmp_path_factory.mktemp("agents")) as running:
        yield running


@pytest.fixture(scope="session")
def sandbox(tmp_path_factory, agents):
    """One sandbox, with the agents, for the tests that leave it as they found it."""
    with Sandbox(tmp_path_factory.mktemp("sandbox"), agents.config) as running:
        yield running


@pytest.fixture(scope="session")
def connect():
    """Makes a `Backend` for a sandbox or an admin, to run `workflows` and `flows` on."""
    from harness import Backend

    def connect(server, **options):
        config_file = getattr(server, "client_config", None)
        return Backend(PACKAGES, server.endpoint, config_file=config_file, **options)

    return connect


@pytest.fixture(scope="session")
def connection(connect, sandbox):
    return connect(sandbox)


@pytest.fixture
def backend(connection):
    """The shared sandbox. Whatever a test leaves running is terminated."""
    yield connection
    connection.terminate_leftovers()


@pytest.fixture
def shared_path():
    """Like `tmp_path`, for files that a task writes or waits for."""
    with shared_folder() as folder:
        yield folder


@pytest.fixture
def journal(shared_path):
    from workflows.journal import Journal

    return Journal(str(shared_file(shared_path / "journal.jsonl")))


@pytest.fixture(scope="session")
def ordinary():
    """A user who is not root."""
    with ordinary_user() as user:
        yield user


@pytest.fixture(
    scope="session", params=["root", "ordinary"] if os.geteuid() == 0 else ["ordinary"]
)
def user(request):
    """Under root, a test that needs this runs twice: as root, and as `nobody`."""
    return User() if request.param == "root" else request.getfixturevalue("ordinary")


@pytest.fixture(scope="session")
def folder_of(request):
    """`with folder_of(user)` gives a folder of that user's, which a failure keeps."""

    @contextmanager
    def folder_of(user):
        folder, failures = user.make_folder(), request.session.testsfailed
        yield folder
        if request.session.testsfailed == failures:
            shutil.rmtree(folder)
        else:
            print(f"The servers' logs are under {folder}")

    return folder_of


@pytest.fixture
def user_path(user, folder_of):
    """Like `tmp_path`, for a sandbox that `user` starts."""
    with folder_of(user) as folder:
        yield folder


@pytest.fixture(scope="session")
def sandbox_of_nobody(ordinary, folder_of, agents):
    with (
        folder_of(ordinary) as folder,
        Sandbox(folder, agents.config, user=ordinary) as running,
    ):
        yield running


@pytest.fixture(scope="session")
def user_sandbox(request, user):
    """The shared sandbox of `user`. Each is started once, in whatever order tests run."""
    own = user.uid == os.geteuid()
    return request.getfixturevalue("sandbox" if own else "sandbox_of_nobody")


@pytest.fixture(scope="session")
def user_connection(connect, user_sandbox):
    return connect(user_sandbox)


@pytest.fixture
def user_backend(user_connection):
    """Like `backend`, for `user_sandbox`."""
    yield user_connection
    user_connection.terminate_leftovers()
