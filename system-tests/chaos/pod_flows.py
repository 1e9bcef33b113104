"""The load on pods. No task has retries of its own, so only the system's can save it."""

from pathlib import Path

from chaos.workflows import (
    Flow,
    Message,
    chain,
    interface,
    mapped,
    python_container,
    run_task,
    task_template,
)

WARM = {"turboprop.io/warm": "true"}
MODULES = ("pod_task", "pod_work")


def tasks(journal: Path, code: str, image: str) -> list[Message]:
    def template(
        name: str, kind: str, container: Message, types: Message, **more: Message
    ) -> Message:
        task = task_template(name, kind, types, retries={"retries": 0}, **more)
        return task | {"container": container | {"image": image}}

    def python(name: str, function: str, **more: Message) -> Message:
        container = python_container(journal, code, "pod_task", function)
        return template(name, "python-task", container, interface(), **more)

    def program(name: str, seconds: int, **more: Message) -> Message:
        """Without flytekit, whose import would be most of a cold pod's cost."""
        source = Path(__file__).with_name("pod_work.py").read_text()
        arguments = [str(journal), "{{.outputPrefix}}", str(seconds)]
        container = {"command": ["python3", "-c", source, *arguments]}
        types = {"inputs": interface()["inputs"]}
        return template(name, "container", container, types, **more)

    timeout = {"seconds": 12}
    return [
        python("pod_python", "add_one"),
        python("pod_python_hold", "hold"),
        python("pod_python_overdue", "hold", timeout=timeout),
        program("pod", 4),
        program("pod_hold", 3600),
        program("pod_overdue", 3600, timeout=timeout),
    ]


def _then_step(task: str) -> list[Message]:
    """A program gives no output, and a workflow needs one."""
    return [
        run_task(task, "n0"),
        run_task("step", "n1") | {"upstream_node_ids": ["n0"]},
    ]


# The names say which are warm.
FLOWS = [
    Flow("cold", 8, _then_step("pod"), lambda x: x + 1),
    Flow("cold-python", 1, chain("pod_python"), lambda x: x + 1),
    Flow("cold-abort", 1, _then_step("pod_hold"), lambda x: None, terminated=True),
    Flow("cold-timeout", 1, _then_step("pod_overdue"), lambda x: "TimeoutExpired"),
    Flow("warm", 6, chain("pod_python"), lambda x: x + 1, labels=WARM),
    Flow("warm-chain", 2, chain(*["pod_python"] * 3), lambda x: x + 3, labels=WARM),
    Flow("warm-map", 1, mapped("pod_python"), lambda x: x + 6, labels=WARM),
    Flow(
        "warm-abort",
        1,
        chain("pod_python_hold"),
        lambda x: None,
        terminated=True,
        labels=WARM,
    ),
    Flow(
        "warm-timeout",
        1,
        chain("pod_python_overdue"),
        lambda x: "TimeoutExpired",
        labels=WARM,
    ),
]
