"""Tasks for the connectors that a sandbox serves from its own Python."""

from flytekit import PythonFunctionTask, workflow
from flytekit.extend import Interface, PythonTask
from flytekit.extras.webhook import WebhookTask
from flytekit.sensor import BaseSensor, FileSensor


class Unshipped(BaseSensor):
    """The sandbox's Python cannot import this module."""

    async def poke(self, path: str) -> bool:
        return True


def double(n: int) -> int:
    return 2 * n


arrived = FileSensor(name="arrived")
unshipped = Unshipped(name="unshipped")
hook = WebhookTask(
    name="hook", url="{inputs.url}", method="GET", dynamic_inputs={"url": str}
)
shout = PythonTask(
    name="shout",
    task_type="shout",
    task_config=None,
    interface=Interface(inputs={"text": str}, outputs={"o0": str}),
)
double = PythonFunctionTask(None, double, task_type="doubling")


@workflow
def waiting(path: str) -> int:
    sensed, doubled = arrived(path=path), double(n=2)
    sensed >> doubled
    return doubled


@workflow
def own_type(n: int) -> int:
    return double(n=n)


@workflow
def own_sensor(path: str) -> None:
    unshipped(path=path)


@workflow
def calling(url: str) -> dict:
    return hook(url=url)


@workflow
def shouting(text: str) -> str:
    return shout(text=text)
