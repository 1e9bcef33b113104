"""Files, folders and dataframes behave alike in a folder store and in a bucket."""

import pytest
from flytekit.types.directory import FlyteDirectory

from flows import inputs
from harness import unique
from rig import S3, Sandbox

UNSPOILT = ["original"] * 8


@pytest.fixture(scope="module")
def on_bucket(tmp_path_factory, connect):
    try:
        server = S3(tmp_path_factory.mktemp("s3"))
    except FileNotFoundError as missing:
        pytest.skip(str(missing))
    with server, Sandbox(tmp_path_factory.mktemp("bucket"), server.config) as sandbox:
        yield connect(sandbox)


class OnEitherStore:
    def test_a_task_may_spoil_its_inputs(self, client):
        run = client.start(inputs.spoilt, key="k", how="edit, move, delete")
        assert run.result() == UNSPOILT

    def test_a_task_may_spoil_its_checkpoint(self, client):
        assert client.start(inputs.spoil_checkpoint).result() == "original"

    def test_what_is_only_handed_on_keeps_its_address(self, client):
        first, second = (client.start(inputs.handed_on, key="k").result() for _ in "12")
        assert first == second

    @pytest.mark.parametrize("names", [["a.txt"], ["a.txt", "b.txt"]])
    def test_a_clients_folder_is_an_input(self, client, tmp_path, names):
        for name in names:
            (tmp_path / name).write_text(name)
        folder = FlyteDirectory(str(tmp_path))
        assert client.start(inputs.names, folder=folder).result() == names

    def test_a_task_can_write_straight_to_the_store(self, client):
        expected = ["direct", "beside", "direct", "beside", "streamed"]
        assert client.start(inputs.written_in_place).result() == expected


class TestInABucket(OnEitherStore):
    @pytest.fixture
    def client(self, on_bucket):
        return on_bucket


class TestInAFolder(OnEitherStore):
    @pytest.fixture
    def client(self, user_backend):
        return user_backend

    def test_writing_to_an_inputs_stream_changes_only_the_copy(self, client):
        assert client.start(inputs.spoilt, key="k", how="stream").result() == UNSPOILT

    def test_an_upload_replaces_no_stored_file(self, client):
        error = client.start(inputs.overwritten, key=unique("k")).failure()
        assert "stored data never changes" in error.message

    def test_not_even_its_address_lets_a_task_change_stored_data(
        self, client, isolated
    ):
        run = client.start(inputs.spoilt, key="k", how="by address")
        assert run.result() == UNSPOILT
        assert "changed stored data" in run.tasks("n1")[0].closure.reason

    def test_a_raw_output_prefix_is_a_store_too(self, client, user, folder_of):
        from flytekit import Options
        from flytekit.models.common import RawOutputDataConfig

        with folder_of(user) as folder:
            options = Options(raw_output_data_config=RawOutputDataConfig(str(folder)))
            given = {"key": unique("k"), "how": "edit"}
            run = client.launch(inputs.spoilt, given, options=options)
            assert run.result() == UNSPOILT
            # These hit the cache, and so get files under a prefix that is not their own.
            for how in ("edit", "stream"):
                assert (
                    client.start(inputs.spoilt, key=given["key"], how=how).result()
                    == UNSPOILT
                )
            assert {file.read_text() for file in folder.rglob("*.txt")} == {"original"}
