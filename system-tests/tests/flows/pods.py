"""Tasks for pods. Most are shell commands, since a pod of Python costs seconds."""

import os

from flytekit import (
    ContainerTask,
    Resources,
    Secret,
    TaskMetadata,
    current_context,
    task,
    workflow,
)
from flytekit.core.array_node_map_task import ArrayNodeMapTask
from flytekit.models.task import K8sObjectMetadata, K8sPod
from flytekit.types.directory import FlyteDirectory
from flytekit.types.file import FlyteFile

BUSYBOX = "localhost/busybox:1"
SLEEPER = {
    "name": "sleeper",
    "image": BUSYBOX,
    "command": ["sleep", "400"],
    "resources": {"requests": {"cpu": "1m"}, "limits": {"cpu": "1"}},
}
# Notes its start in the file $1, and then waits for the file $1.go.
# As process 1 it would ignore SIGTERM without the trap.
HOLD = 'trap "exit 143" TERM; echo at the gate; echo start >>"$1"; for _ in $(seq 4000); do [ -e "$1.go" ] && exit; sleep 0.1; done'


class Shell(ContainerTask):
    """Runs `script` with the input `arg` as $1, and has no input or output folders."""

    def __init__(self, name, script, image=BUSYBOX, retries=0, **more):
        super().__init__(
            name=f"pods.{name}",
            image=image,
            command=["sh", "-c", script, "sh", "{{.inputs.arg}}"],
            inputs={"arg": str},
            metadata=TaskMetadata(retries=retries),
            **more,
        )
        self._task_type = "container"

    def _get_data_loading_config(self):
        return None


class PodTask(Shell):
    """A primary container that ends at once, in a pod with these further parts."""

    def __init__(self, name, *sidecars, **spec):
        super().__init__(name, "true")
        self._task_type = "sidecar"
        primary = {"name": "primary", "image": BUSYBOX, "command": ["true"]}
        self._spec = {"containers": [primary, *sidecars], **spec}

    def get_container(self, settings):
        return None

    def get_k8s_pod(self, settings):
        return K8sPod(metadata=K8sObjectMetadata(), pod_spec=self._spec)

    def get_config(self, settings):
        return {"primary_container_name": "primary"}


hold = Shell("hold", HOLD, requests=Resources(cpu="20m"), limits=Resources(cpu="1"))
nothing = Shell("nothing", "true")
crash = Shell("crash", 'printf "%s\\n" "$1"; exit 3', retries=1)
out_of_memory = Shell(
    "out_of_memory", "exec tail /dev/zero", limits=Resources(mem="32Mi")
)
unpullable = Shell("unpullable", "true", image="localhost:1/no-such-image:1")
templated = Shell("templated", 'echo "$FROM_TEMPLATE" >"$1"', pod_template_name="base")
unschedulable = PodTask("unschedulable", nodeSelector={"no": "such-node"})
invalid = PodTask("invalid", hostname="Not A Host")
with_sidecar = PodTask(
    "with_sidecar",
    {"name": "proxy", "image": BUSYBOX, "command": ["sleep", "400"]},
    terminationGracePeriodSeconds=1,
)


@task(
    secret_requests=[Secret("db", "word", mount_requirement=Secret.MountType.ENV_VAR)]
)
def reveal(prefix: str) -> str:
    secret = current_context().secrets.get("db", "word")
    return f"{prefix} {secret} {os.environ['FLYTE_INTERNAL_EXECUTION_DOMAIN']}"


@task(secret_requests=[Secret("db", "word", mount_requirement=Secret.MountType.FILE)])
def reveal_file() -> str:
    with open(current_context().secrets.get_secrets_file("db", "word")) as file:
        return file.read()


@task
def element(path: str):
    """Only lends its interface to `NoteEach`."""


class NoteEach(ArrayNodeMapTask):
    def get_container(self, settings):
        """Python's command line follows as further arguments, which the script ignores."""
        container = super().get_container(settings)
        container._command = ["sh", "-c", 'echo start >>"$1"', "sh", "{{.inputs.path}}"]
        return container


@workflow
def wide(paths: list[str]):
    NoteEach(element)(path=paths)


def raw(name, script, folder="/var/data"):
    """`script` runs in `folder`, which has the input folder `in` and the output folder `out`."""
    return ContainerTask(
        name=f"pods.raw.{name}",
        image=BUSYBOX,
        command=["sh", "-c", f"cd {folder}; {script}"],
        input_data_dir=f"{folder}/in",
        output_data_dir=f"{folder}/out",
        inputs={"n": int, "text": FlyteFile},
        outputs={"twice": int, "tree": FlyteDirectory},
    )


def raw_copy(folder):
    """Copies its input to `folder`."""
    return ContainerTask(
        name="pods.raw_copy",
        image=BUSYBOX,
        command=["cp", "-r", "/var/in/tree", str(folder)],
        input_data_dir="/var/in",
        output_data_dir="/var/out",
        inputs={"tree": FlyteDirectory},
    )
