"""Workflows for looking at the record, and for caching, recovery and gates at depth."""

from datetime import timedelta
from functools import partial

from flytekit import (
    Deck,
    LaunchPlan,
    conditional,
    dynamic,
    map_task,
    task,
    wait_for_input,
    workflow,
)

from workflows.control import pair, pair_plan
from workflows.dynamics import spread
from workflows.journal import Journal
from workflows.maps import cube
from workflows.steps import AsyncTask, add, job, step, total

HOUR = timedelta(hours=1)


@workflow
def every_kind(journal: str, n: int) -> int:
    plain = job.node("plain", journal, n, "hold")
    nested = pair(journal=journal, value=plain).with_overrides(node_name="nested")
    child = pair_plan(journal=journal, script="ok").with_overrides(node_name="child")
    grown = spread(count=2).with_overrides(node_name="grown")
    mapped = map_task(cube)(n=[1, 2]).with_overrides(node_name="mapped")
    gate = wait_for_input("go", timeout=HOUR, expected_type=int)
    chosen = (
        conditional("size")
        .if_(n > 0)
        .then(step.node("positive", journal, gate))
        .else_()
        .then(step.node("negative", journal))
    )
    return total(
        values=[nested, child, chosen, total(values=grown), total(values=mapped)]
    )


# Data


@task(enable_deck=True)
def illustrate(n: int) -> int:
    Deck("answer", f"<p>The answer is {n}</p>")
    return n + 1


@workflow
def illustrated(n: int) -> int:
    return illustrate(n=n).with_overrides(node_name="draw")


@task
def write_at_length(megabytes: int) -> str:
    return "0123456789" * (megabytes * 100_000)


@workflow
def lengthy(megabytes: int) -> str:
    return write_at_length(megabytes=megabytes)


# Caching

one_at_a_time = AsyncTask(
    "one_at_a_time", cache=True, cache_version="1", cache_serialize=True
)


@workflow
def twin(journal: str) -> int:
    return one_at_a_time.node("work", journal, 6, "hold")


# Recovery. Each workflow fails at first, in one place.


@dynamic
def plan_two_steps(journal: str) -> int:
    Journal(journal).start("plan")
    return step.node("shaky", journal, step.node("sound", journal), "fail,ok")


@workflow
def shaky_graph(journal: str) -> int:
    return plan_two_steps(journal=journal).with_overrides(node_name="graph")


@task
def double(journal: str, n: int) -> int:
    if Journal(journal).start(str(n), "fail,ok" if n == 3 else "ok") == "fail":
        raise ValueError("three is unlucky the first time")
    return 2 * n


@workflow
def shaky_map(journal: str) -> list[int]:
    return map_task(partial(double, journal=journal), concurrency=1)(n=[1, 2, 3])


@workflow
def shaky_child(journal: str) -> int:
    return pair_plan(journal=journal, script="fail,ok").with_overrides(
        node_name="child"
    )


# A gate in a sub-workflow in a dynamic task in a child execution


@workflow
def asks(base: int) -> int:
    return add(a=base, b=wait_for_input("deep", timeout=HOUR, expected_type=int))


@dynamic
def plans_to_ask(base: int) -> int:
    return asks(base=base)


@workflow
def child_that_asks(base: int) -> int:
    return plans_to_ask(base=base)


asking_plan = LaunchPlan.get_or_create(child_that_asks, "record.asking_plan")


@workflow
def deep_gate(base: int) -> int:
    return asking_plan(base=base).with_overrides(node_name="child")
