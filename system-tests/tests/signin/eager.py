"""What holds of an eager task's token, whichever server issues the others."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import requests
from flyteidl.core.execution_pb2 import WorkflowExecution
from flytekit.models.filters import FilterList, ValueIn

from rig import eventually
from rig.package import ROOT
from rig.processes import PATIENCE

PLACE = {"project": "ours", "domain": "development"}
OWN = PLACE | {"name": "eager"}
DENIED = "PERMISSION_DENIED"
MANUAL = (ROOT / "docs/operating/roles.md").read_text()
TABLE = MANUAL.partition("## What a task's token allows")[2].partition("\n#")[0]
ALLOWED = set(re.findall(r"`([A-Z][a-z]\w+)`", TABLE))
OPEN = {"GetOAuth2Metadata", "GetPublicClientConfig"}


class Task:
    """Calls admin as the running task could."""

    def __init__(self, sandbox, client, key):
        self.sandbox, self.client, self.key = sandbox, client, key

    def exchange(self):
        return requests.post(
            f"{self.sandbox.url}/oauth2/task_token",
            headers={"Turboprop-Task-Key": self.key},
            verify=str(self.sandbox.certificate.file),
            timeout=60,
        )

    def token(self):
        return self.exchange().json()["access_token"]

    def status(self, name, /, **fields):
        """A token lives for seconds here, so it may take a second one."""

        def attempt():
            status = self.client.status(self.token(), name, **fields)
            return status != "UNAUTHENTICATED" and status

        return eventually(attempt, name)


def assert_eager_task_has_own_token(sandbox, client, root, folder):
    """Clients are configured as `robot`, a launcher in `ours` that views every project."""

    def outcome():
        closure = client.call(root, "GetExecution", id=OWN).closure
        return closure if closure.phase >= WorkflowExecution.SUCCEEDED else None

    launch(sandbox, folder)
    eventually(lambda: (folder / "key").exists() or outcome(), "the first child")
    assert not outcome()
    task = Task(sandbox, client, (folder / "key").read_text())
    later_than_the_tasks = task.token()
    assert_confined(task, client, root)
    eventually(
        lambda: client.status(later_than_the_tasks, "GetVersion") == "UNAUTHENTICATED",
        "the token's expiry",
    )

    (folder / "go").touch()
    closure = eventually(outcome, "the eager task's end")
    assert closure.phase == WorkflowExecution.SUCCEEDED, closure
    assert "execution has ended" in task.exchange().text
    assert_key_is_hidden(task, client, root)


def launch(sandbox, folder):
    # A task does not see this test's temporary files.
    authority = shutil.copy(sandbox.certificate.file, folder)
    command = [Path(sys.executable).parent / "pyflyte", "run", "--remote"]
    command += ["--project", "ours", "--name", OWN["name"]]
    command += ["--env", f"FLYTE_PLATFORM_CA_CERT_FILE_PATH={authority}"]
    command += ["eager_flow.py", "pausing", "--folder", folder]
    subprocess.run(command, cwd=Path(__file__).parent, timeout=PATIENCE, check=True)


def children_of(name):
    """The filter of flytekit's clean-up task."""
    terms = [
        ValueIn("execution_tag.key", ["eager-exec"]),
        ValueIn("execution_tag.value", [name]),
        ValueIn("phase", ["RUNNING", "SUCCEEDED"]),
    ]
    return {"id": PLACE, "limit": 10, "filters": FilterList(terms).to_flyte_idl()}


def assert_confined(task, client, root):
    (child,) = client.call(root, "ListExecutions", **children_of("eager")).executions
    assert child.spec.metadata.principal == "robot"
    plan = child.spec.launch_plan
    target = PLACE | {"name": plan.name, "version": plan.version}
    spec = {"launch_plan": target | {"resource_type": "TASK"}}
    one = {"literals": {"n": {"scalar": {"primitive": {"integer": 1}}}}}
    stranger = PLACE | {"name": "stranger"}
    client.call(root, "CreateExecution", **stranger, spec=spec, inputs=one)

    assert task.status("GetExecution", id=OWN) == "OK"
    assert task.status("GetExecution", id=PLACE | {"name": child.id.name}) == "OK"
    assert task.status("ListExecutions", **children_of("eager")) == "OK"
    for name in ["GetExecution", "GetExecutionData", "TerminateExecution"]:
        assert task.status(name, id=stranger) == DENIED
    assert task.status("ListExecutions", **children_of("stranger")) == DENIED
    assert task.status("ListExecutions", id=PLACE, limit=10) == DENIED
    for labels in [{}, {"eager-exec": "stranger"}]:
        labelled = spec | {"labels": {"values": labels}}
        assert task.status("CreateExecution", **PLACE, spec=labelled) == DENIED
    as_child = spec | {"labels": {"values": {"eager-exec": "eager"}}}
    elsewhere = PLACE | {"domain": "production"}
    assert task.status("CreateExecution", **elsewhere, spec=as_child) == DENIED
    assert task.status("CreateTask", id=target | {"project": "theirs"}) == DENIED
    for name in set(client.methods) - ALLOWED - OPEN:
        assert task.status(name) == DENIED, name
    assert task.sandbox.get("/q/metrics", task.token())[0] in (401, 403)
    assert client.status(task.key, "GetVersion") == "UNAUTHENTICATED"
    assert Task(task.sandbox, client, task.token()).exchange().status_code == 400


def assert_key_is_hidden(task, client, root):
    signature = task.key.rpartition(".")[2]
    (attempt,) = {
        transition.attempt_changed.id.node_id
        for transition in client.start(root, "WatchExecution", id=OWN)
        if transition.HasField("attempt_changed")
    }
    chunks = client.start(root, "ReadLog", id=OWN, attempt={"node_id": attempt})
    log = "".join(chunk.text for chunk in chunks)
    feed = task.sandbox.kafka.records("turboprop.transitions")
    node = {"execution_id": OWN, "node_id": attempt}
    answers = [
        client.call(root, "GetExecution", id=OWN),
        client.call(root, "ExplainExecution", id=OWN),
        client.call(root, "ListTaskExecutions", node_execution_id=node, limit=10),
    ]

    assert "external_process" in log, "flytekit logs its configuration"
    assert signature not in log + task.sandbox.log() + str(answers)
    assert feed and not any(signature.encode() in record.value for record in feed)
