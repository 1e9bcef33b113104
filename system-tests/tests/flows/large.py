"""Wide maps and graphs, and large values."""

from flytekit import LaunchPlan, dynamic, map_task, reference_task, task, workflow

from workflows.steps import AgentTask

# The benchmark's agent serves these.
increment = AgentTask("increment", "increment", {"x": int}, {})
cached_increment = AgentTask(
    "cached_increment", "increment", {"x": int}, {"cache": True, "cache_version": "1"}
)


@reference_task("flytesnacks", "development", cached_increment.name, "1")
def mappable_increment(x: int) -> int: ...


@workflow
def wide_map(numbers: list[int]) -> list[int]:
    return map_task(mappable_increment)(x=numbers)


@dynamic
def spread(numbers: list[int]) -> list[int]:
    return [increment(x=number) for number in numbers]


@workflow
def wide_graph(numbers: list[int]) -> list[int]:
    return spread(numbers=numbers)


@task
def fill(megabytes: int) -> str:
    return "x" * (megabytes * 1_000_000)


@task
def weigh(parts: list[str]) -> list[int]:
    return [len(part) for part in parts]


@workflow
def weighing(parts: list[str]) -> list[int]:
    return weigh(parts=parts)


weighing_plan = LaunchPlan.get_or_create(weighing, "large.weighing_plan")


@workflow
def heavy_handover(megabytes: list[int]) -> list[int]:
    return weighing_plan(parts=map_task(fill)(megabytes=megabytes))


@dynamic
def bottomless(n: int) -> int:
    return bottomless(n=n + 1)


@workflow
def descent() -> int:
    return bottomless(n=0)
