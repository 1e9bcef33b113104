"""The smallest workflow, which needs only flytekit."""

from flytekit import task, workflow


@task
def greet(name: str) -> str:
    return f"Hello, {name}!"


@workflow
def hello(name: str) -> str:
    greeting: str = greet(name=name)
    return greeting
