"""A sandbox whose blob store is a bucket, on a server of each kind."""

import base64
import hashlib
import io
import random
import subprocess
from datetime import timedelta

import fsspec
import grpc
import pandas as pd
import pytest
import requests
from flyteidl.admin.execution_pb2 import WorkflowExecutionGetDataRequest
from flyteidl.core import interface_pb2, literals_pb2, tasks_pb2
from flyteidl.service import dataproxy_pb2 as proxy
from flyteidl.service.dataproxy_pb2_grpc import DataProxyServiceStub
from flytekit import Options
from flytekit.models.common import RawOutputDataConfig
from flytekit.types.file import FlyteFile

from flows import record, talk
from harness import DOMAIN, PROJECT, refused, unique
from rig import LAUNCHER, S3, Sandbox, eventually
from rig.emulators import Azurite, FakeGcs
from rig.package import JAVA
from workflows import datatypes, dynamics, frames


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(S3, id="s3"),
        pytest.param(Azurite, id="azure", marks=pytest.mark.stores),
        pytest.param(FakeGcs, id="google", marks=pytest.mark.stores),
    ],
)
def bucket(request, tmp_path_factory):
    try:
        server = request.param(tmp_path_factory.mktemp("bucket"))
    except FileNotFoundError as missing:
        pytest.skip(str(missing))
    with server, pytest.MonkeyPatch.context() as patch:
        for name, value in server.variables.items():
            patch.setenv(name, value)
        # fsspec read its variables when it was imported.
        patch.setitem(fsspec.config.conf, "gs", {"token": "anon"})
        yield server


@pytest.fixture(scope="module")
def public_url(bucket):
    """Clients know the server by another name than the services do, where it allows two."""
    return (
        bucket.url
        if isinstance(bucket, FakeGcs)
        else bucket.url.replace("127.0.0.1", "localhost")
    )


@pytest.fixture(scope="module")
def on_bucket(tmp_path_factory, bucket, public_url):
    signed = {
        "storage": {"signedUrl": {"stowConfigOverride": {"endpoint": public_url}}}
    }
    with Sandbox(
        tmp_path_factory.mktemp("on-bucket"), bucket.config, signed
    ) as running:
        yield running
    assert not (running.data / "blobs").exists()


@pytest.fixture
def checking_server(bucket):
    if isinstance(bucket, FakeGcs):
        pytest.skip("Google's emulator checks no signed URL")


@pytest.fixture(scope="module")
def client(connect, on_bucket):
    return connect(on_bucket)


@pytest.fixture(scope="module")
def data_proxy(on_bucket):
    with grpc.insecure_channel(on_bucket.endpoint) as channel:
        yield DataProxyServiceStub(channel)


def outputs(run):
    assert run.wait() == "SUCCEEDED", run.execution.closure.error
    return run.synced().outputs.literals


def locate(data_proxy, content, **fields):
    request = proxy.CreateUploadLocationRequest(
        project=PROJECT,
        domain=DOMAIN,
        content_md5=hashlib.md5(content).digest(),
        **fields,
    )
    return data_proxy.CreateUploadLocation(request)


def put(location, content, headers=None):
    """As flytectl does, with no header but the MD5 and the length."""
    md5 = base64.b64encode(hashlib.md5(content).digest()).decode()
    headers = {"Content-MD5": md5, **(headers or {})}
    return requests.put(location.signed_url, content, headers=headers, timeout=60)


def test_a_file_is_uploaded_and_passed_on(client, bucket, tmp_path):
    poem = tmp_path / "a poem.txt"
    poem.write_text("one\ntwo")
    found = outputs(client.start(datatypes.files, text=FlyteFile(str(poem))))
    assert bucket.read(found["o0"].scalar.blob.uri) == b"two\none"
    assert found["o1"].scalar.primitive.string_value == "two"


def test_a_dataframe_is_passed_on(client, bucket):
    found = outputs(client.start(frames.weather, days=5))
    parquet = bucket.read(found["o0"].scalar.structured_dataset.uri + "/00000")
    totals = pd.read_parquet(io.BytesIO(parquet))
    assert totals.to_dict("list") == {"town": ["Bergen", "Cork"], "mm": [4, 6]}


def test_a_dynamic_workflow_maps(client):
    found = client.start(dynamics.with_map, up_to=3).result()
    assert found == [8, 27]


def test_a_deck_is_served_as_a_page(client, on_bucket, data_proxy):
    run = client.start(record.illustrated, n=41)
    assert run.result() == 42
    request = proxy.CreateDownloadLinkRequest(
        artifact_type=proxy.ARTIFACT_TYPE_DECK, node_execution_id=run.node("draw").id
    )
    [url] = data_proxy.CreateDownloadLink(request).pre_signed_urls.signed_url
    assert url.startswith(f"http://{on_bucket.endpoint}/blobs/")
    page = requests.get(url, timeout=60)
    assert page.headers["Content-Type"].startswith("text/html")
    assert page.headers["Content-Security-Policy"].startswith("sandbox ")
    assert "The answer is 41" in page.text


@pytest.mark.parametrize(
    ("filename", "served_as"),
    [("large.html", "text/html; charset=utf-8"), ("a.htm", "application/octet-stream")],
)
def test_no_upload_runs_outside_a_sandbox(data_proxy, filename, served_as):
    content = b"".join(b"<p>%d" % n for n in range(300_000))
    location = locate(data_proxy, content, filename=filename)
    assert put(location, content, {"Content-Type": "text/html"}).status_code == 200
    request = proxy.CreateDownloadLocationRequest(native_url=location.native_url)

    found = requests.get(
        data_proxy.CreateDownloadLocation(request).signed_url, timeout=60
    )

    assert found.content == content
    assert found.headers["Content-Type"] == served_as
    assert ("Content-Security-Policy" in found.headers) == ("html" in served_as)


def test_flytekit_fetches_outputs_too_large_for_a_reply(client, public_url):
    run = client.start(record.lengthy, megabytes=22)
    assert run.result() == "0123456789" * 2_200_000

    request = WorkflowExecutionGetDataRequest(id=run.id)
    url = client.admin.GetExecutionData(request).outputs.url

    def get(url):
        return requests.get(url, allow_redirects=False, timeout=60)

    assert get(url).headers["Location"].startswith(f"{public_url}/")
    assert get(url + "x").status_code == 403


@pytest.mark.usefixtures("checking_server")
def test_an_upload_url_takes_only_the_announced_content(bucket, data_proxy):
    location = locate(data_proxy, b"announced", filename="é +%20.tar.gz")
    assert not location.headers
    # Admin, which takes Azure's uploads, finds the wrong MD5 in the content and not in a header.
    assert put(location, b"other").status_code == (
        400 if isinstance(bucket, Azurite) else 403
    )
    assert put(location, b"announced").status_code == 200
    assert bucket.read(location.native_url) == b"announced"


@pytest.mark.parametrize("with_metadata", [False, True])
def test_a_chosen_path_keeps_its_content(bucket, data_proxy, with_metadata):
    fields = {
        "filename_root": unique("root"),
        "filename": "file",
        "add_content_md5_metadata": with_metadata,
    }
    location = locate(data_proxy, b"first", **fields)
    assert bool(location.headers) == (with_metadata and not isinstance(bucket, Azurite))
    assert put(location, b"first", dict(location.headers)).status_code == 200
    assert locate(data_proxy, b"first", **fields).native_url == location.native_url
    with refused("ALREADY_EXISTS"):
        locate(data_proxy, b"second", **fields)


def test_a_streamed_upload_needs_no_header(bucket, data_proxy):
    request = proxy.CreateUploadLocationRequest(
        project=PROJECT,
        domain=DOMAIN,
        filename_root=unique("root"),
        add_content_md5_metadata=True,
    )
    location = data_proxy.CreateUploadLocation(request)
    assert requests.put(location.signed_url, b"streamed", timeout=60).ok
    assert bucket.read(location.native_url) == b"streamed"


@pytest.mark.usefixtures("checking_server")
def test_a_download_url_is_for_this_bucket_and_expires(data_proxy):
    location = locate(data_proxy, b"kept", filename="file")
    assert put(location, b"kept").ok

    def download(uri, **lifetime):
        request = proxy.CreateDownloadLocationRequest(native_url=uri)
        request.expires_in.FromTimedelta(timedelta(**lifetime))
        return data_proxy.CreateDownloadLocation(request).signed_url

    lasting = download(location.native_url, hours=1)
    assert requests.get(lasting, timeout=60).content == b"kept"
    brief = download(location.native_url, seconds=1)
    eventually(lambda: requests.get(brief, timeout=60).status_code == 403, "expiry")
    with refused("INVALID_ARGUMENT", "not in the blob store"):
        download("s3://another/file")


def test_a_large_upload_arrives_whole_and_may_be_repeated(bucket, data_proxy):
    content = random.Random(1).randbytes(20_000_001)
    location = locate(data_proxy, content, filename="large")
    for _ in range(2):
        assert put(location, content).status_code == 200
        assert bucket.read(location.native_url) == content


def test_flytekit_streams_a_dataframe_input(client, bucket):
    frame = pd.DataFrame({"town": ["Cork", "Cork"], "mm": [1, 2]})
    found = outputs(client.start(frames.by_town, readings=frame))
    parquet = bucket.read(found["o0"].scalar.structured_dataset.uri + "/00000")
    assert pd.read_parquet(io.BytesIO(parquet)).to_dict("list") == {
        "town": ["Cork"],
        "mm": [3],
    }


def test_a_deleted_execution_takes_its_files_along(
    client, bucket, on_bucket, data_proxy, tmp_path
):
    """On Azure, its raw output prefix has the form that Spark needs."""
    spark = "abfss://turboprop@rig.dfs.core.windows.net"
    prefix = f"{spark if isinstance(bucket, Azurite) else bucket.root}/raw"
    options = Options(raw_output_data_config=RawOutputDataConfig(prefix))
    (tmp_path / "poem").write_text("one\ntwo")
    inputs = {"text": FlyteFile(str(tmp_path / "poem"))}
    run = client.launch(datatypes.files, inputs, options=options)
    uri = outputs(run)["o0"].scalar.blob.uri
    assert uri.startswith(f"{prefix}/")
    request = proxy.CreateDownloadLocationRequest(native_url=uri)
    url = data_proxy.CreateDownloadLocation(request).signed_url
    assert requests.get(url, timeout=60).text == "two\none"

    assert on_bucket.cli("delete", "--yes", run.name).returncode == 0

    eventually(
        lambda: requests.get(url, timeout=60).status_code == 404, "its file to go"
    )


def test_the_helper_of_raw_containers_copies_files(bucket, data_proxy, tmp_path):
    def upload(content):
        location = locate(data_proxy, content)
        assert put(location, content).ok
        return location.native_url

    def helper(action, *arguments):
        lib = LAUNCHER.parents[1] / "lib"
        path = ":".join(f"{lib}/{part}/*" for part in ("app", "lib/main", "lib/boot"))
        java = [JAVA, "-XX:TieredStopAtLevel=1", "-cp", path]
        command = [*java, "turboprop.gateway.pod.raw.Helper", action, tmp_path, prefix]
        subprocess.run([*command, *arguments], check=True, timeout=300)

    prefix = f"{bucket.root}/{unique('raw')}"
    inputs = literals_pb2.LiteralMap()
    inputs.literals["poem"].scalar.blob.uri = upload(b"tide")
    poem = interface_pb2.Variable()
    poem.type.blob.SetInParent()
    task = tasks_pb2.TaskTemplate(interface={"outputs": {"variables": {"poem": poem}}})

    helper("download", upload(inputs.SerializeToString()), "JSON")
    helper("upload", upload(task.SerializeToString()), f"{prefix}/files")

    found = literals_pb2.LiteralMap.FromString(bucket.read(f"{prefix}/outputs.pb"))
    assert bucket.read(found.literals["poem"].scalar.blob.uri) == b"tide"


def test_a_log_of_several_pages_comes_through_the_bucket(bucket, on_bucket, client):
    run = client.start(talk.count, lines=3000)
    assert run.wait() == "SUCCEEDED"
    [node] = run.nodes().values()
    id = {"project": PROJECT, "domain": DOMAIN, "name": run.name}
    chunks = on_bucket.api.call("ReadLog", id=id, attempt={"node_id": node.id.node_id})
    printed = "".join(f"line {n:094}\n" for n in range(3000))
    log = "".join(chunk.text for chunk in chunks)
    # flytekit's libraries for Google and Azure print errors of their own as Python exits.
    assert log.endswith(printed) if isinstance(bucket, S3) else printed in log
