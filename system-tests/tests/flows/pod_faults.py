"""Tasks for the faults of a real node."""

import os
import time
from pathlib import Path

from flytekit import Resources, Secret, current_context, task

from flows.pods import BUSYBOX, HOLD, PodTask, Shell


def container(name, script, **more):
    command = ["sh", "-c", script, "sh", "{{.inputs.arg}}"]
    return {"name": name, "image": BUSYBOX, "command": command, **more}


class Scripted(PodTask):
    """Its primary container runs `script`. With `all_decide` every container must exit."""

    def __init__(self, name, script, *sidecars, all_decide=False, **spec):
        super().__init__(name, *sidecars, **spec)
        self._spec["containers"][0] = container("primary", script)
        if all_decide:
            self._task_type = "container"


def wanting(name, mount):
    """Notes its start in the file $1, and asks for the key `word` of the Secret `name`."""
    secret = Secret(name, "word", mount_requirement=mount)
    return Shell(name, 'echo start >>"$1"', secret_requests=[secret])


WAIT = HOLD.partition("TERM; ")[2]
slow_to_stop = Scripted(
    "slow_to_stop",
    f"""trap 'sleep 30; echo saved my work; echo stopped >>"$1"; exit 1' TERM; {WAIT}""",
    terminationGracePeriodSeconds=150,
)
deaf = Scripted("deaf", WAIT, terminationGracePeriodSeconds=150)
fills_its_disk = Shell(
    "fills_its_disk",
    f"trap 'exit 0' TERM; head -c 3000000 /dev/zero >/tmp/full; {WAIT}",
    limits=Resources(ephemeral_storage="1Mi"),
)
crashing_sidecar = Scripted(
    "crashing_sidecar",
    HOLD,
    initContainers=[
        container(
            "proxy",
            'until [ -e "$1" ]; do sleep 0.1; done; exit 1',
            restartPolicy="Always",
        )
    ],
)
lingering_sidecar = Scripted(
    "lingering_sidecar", "true", container("uploader", HOLD), all_decide=True
)
unmountable = Scripted(
    "unmountable",
    "true",
    container("user", "true", volumeMounts=[{"name": "v", "mountPath": "/v"}]),
    volumes=[{"name": "v", "configMap": {"name": "absent"}}],
)
COUNT = 'i=0; until [ -e "$1.go" ]; do i=$((i+1)); echo "line $i"; echo $i >"$1"; sleep 0.1; done; printf "the end"'
counts = Shell("counts", COUNT)
# It waits before it exits, because a busy containerd drops what it has not read by then.
floods = Shell("floods", f"printf '%099d\\n' $(seq 7000); {HOLD}")


@task
def resumes(gate: str) -> str:
    """The first attempt saves a checkpoint, and saves another when told. The second reads it."""
    checkpoint = current_context().checkpoint
    if os.environ["FLYTE_ATTEMPT_NUMBER"] != "0":
        return checkpoint.read().decode()
    checkpoint.write(b"early")
    Path(gate).write_text("early")
    while not Path(f"{gate}.go").exists():
        time.sleep(0.1)
    checkpoint.write(b"late")
    Path(gate).write_text("early late")
    return "from the first attempt"
