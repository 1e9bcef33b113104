"""A workflow whose one task runs on the agent in shouter.py."""

from flytekit import workflow
from flytekit.extend import Interface, PythonTask

shout = PythonTask(
    name="shout",
    task_type="shout",
    task_config=None,
    interface=Interface(inputs={"text": str}, outputs={"o0": str}),
)


@workflow
def greet(text: str = "hello") -> str:
    loud: str = shout(text=text)
    return loud
