"""A sandbox serves only the user who started it, and keeps its folder to that user."""

import json
import os
import stat
import subprocess
import sys

import psutil
import pytest

from rig import Installation, Sandbox

SETTING = "turboprop.sandbox.allowOtherUsers"
OTHER_USER = 54321

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it acts as another user")

# It imports first, since the interpreter may lie where only root can read.
CLIENT = """
import encodings.idna, http.client, json, os, socket, struct, sys
import grpc, grpc._channel

user, kind, port, *more = sys.argv[1:]
os.setuid(int(user))

def get(path):
    connection = http.client.HTTPConnection("127.0.0.1", int(port), timeout=60)
    answers = []
    for _ in range(2):
        connection.request("GET", path)
        response = connection.getresponse()
        answers.append([response.status, response.read().decode()])
    assert answers[0][0] == answers[1][0]
    return answers[0]

def call(method):
    try:
        grpc.insecure_channel(f"localhost:{port}").unary_unary(method)(b"", timeout=60)
    except grpc.RpcError as error:
        return [error.code().name, error.details()]
    return ["OK", ""]

def kafka():
    with socket.create_connection(("127.0.0.1", int(port)), timeout=60) as connection:
        api_versions = struct.pack(">hhih", 18, 0, 1, -1)
        connection.sendall(struct.pack(">i", len(api_versions)) + api_versions)
        return bool(connection.recv(4))

print(json.dumps(globals()[kind](*more)))
"""


def ask(user, kind, port, *more):
    command = [sys.executable, "-c", CLIENT, str(user), kind, str(port), *more]
    return json.loads(subprocess.check_output(command))


def ports_of(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    return {s.laddr.port for s in sockets if s.status == psutil.CONN_LISTEN}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@needs_root
@pytest.mark.parametrize(
    "path",
    ["/api/v1/projects", "/healthcheck", "/q/metrics", "/console/", "/blobs/x", "/x"],
)
def test_another_user_is_refused_on_every_route(sandbox, path):
    status, body = ask(OTHER_USER, "get", sandbox.port, path)
    assert status == 403
    assert SETTING in body


@needs_root
@pytest.mark.parametrize(
    "method",
    ["/flyteidl.service.AdminService/GetVersion", "/grpc.health.v1.Health/Check"],
)
def test_another_user_is_refused_over_grpc(sandbox, method):
    code, message = ask(OTHER_USER, "call", sandbox.port, method)
    assert code == "PERMISSION_DENIED"
    assert SETTING in message
    assert ask(0, "call", sandbox.port, method)[0] == "OK"


@needs_root
def test_another_user_is_refused_by_the_broker_and_the_controller(sandbox):
    ports = ports_of(sandbox) - {sandbox.port}
    assert len(ports) == 2
    for port in ports:
        assert not ask(OTHER_USER, "kafka", port)
        assert ask(0, "kafka", port)
    [notice] = [line for line in sandbox.output().splitlines() if SETTING in line]
    assert f"user {OTHER_USER}" in notice


@needs_root
def test_an_ordinary_owner_and_root_are_served(ordinary, folder_of):
    with folder_of(ordinary) as folder, Sandbox(folder, user=ordinary) as sandbox:
        kafka = sandbox.kafka.address.split(":")[1]
        for user, status in [(ordinary.uid, 200), (0, 200), (OTHER_USER, 403)]:
            assert ask(user, "get", sandbox.port, "/api/v1/projects")[0] == status
            assert ask(user, "kafka", kafka) == (status == 200)


@needs_root
def test_a_setting_opens_the_ports_and_an_old_folder_is_closed_all_the_same(tmp_path):
    sandbox = Sandbox(
        tmp_path, {"turboprop": {"sandbox": {"allowOtherUsers": True}}}, heap="1g"
    )
    (sandbox.data / "blobs").mkdir(parents=True)
    (sandbox.data / "notes.txt").touch()
    sandbox.data.chmod(0o755)
    with sandbox:
        assert mode(sandbox.data) == 0o700
        assert ask(OTHER_USER, "get", sandbox.port, "/api/v1/projects")[0] == 200
        assert ask(OTHER_USER, "kafka", sandbox.kafka.address.split(":")[1])


def test_a_folder_with_other_uses_keeps_its_mode(tmp_path):
    servers = Installation(tmp_path)
    (servers.data / "photos").mkdir(parents=True)
    (servers.data / "blobs").mkdir()
    for folder in (servers.data, *servers.data.iterdir()):
        folder.chmod(0o755)
    with servers:
        assert mode(servers.data) == mode(servers.data / "photos") == 0o755
        for name in ("blobs", "tasks", "kafka", "postgres", "turboprop.log"):
            assert mode(servers.data / name) & 0o077 == 0, name
        assert "a folder of its own" in servers.output()
        if os.geteuid() == 0:
            assert not any(ask(OTHER_USER, "kafka", port) for port in ports_of(servers))
