"""What stops `turboprop up` does so with one line that says what to do."""

import socket
import sys
import venv

import pytest

from rig import free_port, turboprop


@pytest.fixture
def refusal(tmp_path):
    """The one line printed by a start that is sound but for these options."""

    def start(**changes):
        options = {
            "port": free_port(),
            "data_dir": tmp_path / "data",
            "python": sys.executable,
            **changes,
        }
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
        done = turboprop("up", *flags)
        assert done.returncode != 0
        [line] = (done.stdout + done.stderr).splitlines()
        assert line.startswith("turboprop: ")
        return line

    return start


def test_port_in_use(refusal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = refusal(port=port)
    assert f"port {port}" in line
    assert "choose another with --port" in line


@pytest.mark.parametrize("port", ["0", "65536", "http"])
def test_impossible_port(refusal, port):
    line = refusal(port=port)
    assert "--port" in line
    assert port in line


def test_folder_in_use(refusal, sandbox):
    line = refusal(data_dir=sandbox.data)
    assert f"{sandbox.data} is in use" in line
    assert "--data-dir" in line
    assert sandbox.is_ready()


def test_folder_is_a_file(refusal, tmp_path):
    (tmp_path / "file").touch()
    assert "(not a folder): choose another" in refusal(data_dir=tmp_path / "file")


def test_python_without_flytekit(refusal, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    python = tmp_path / "bare" / "bin" / "python"
    assert f"run '{python} -m pip install flytekit'" in refusal(python=python)


def test_no_such_python(refusal, tmp_path):
    line = refusal(python=tmp_path / "nothing")
    assert f"Cannot run {tmp_path / 'nothing'}" in line
    assert "--python" in line


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("turboprop: {kafka: {partitions: many}}", ["kafka.partitions", "many"]),
        ("turboprop: {kafak: {partitions: 2}}", ["turboprop.kafak", "not a known key"]),
        ("plugins: {agent-service: {pollInterval: often}}", ["pollInterval", "often"]),
        ("task_resources: {limits: {cpu: lots}}", ["limits.cpu", "lots"]),
        ("qualityOfService: {defaultTiers: {staging: top}}", ["defaultTiers", "top"]),
        ("turboprop: [", ["line 1"]),
    ],
)
def test_wrong_config(refusal, tmp_path, text, said):
    file = tmp_path / "flyte.yaml"
    file.write_text(text)
    line = refusal(config=file)
    for words in [str(file), *said]:
        assert words in line
    assert not (tmp_path / "data").exists()


def test_missing_config(refusal, tmp_path):
    assert "no such file" in refusal(config=tmp_path / "absent.yaml")
