"""Many jobs at once."""

from flytekit import workflow

from workflows.steps import AgentTask

WIDTH = 100

crowd_job = AgentTask("crowd_job", "crowd", {"index": int, "ballast": str}, {})


@workflow
def crowd(ballast: str) -> list[int]:
    return [crowd_job(index=index, ballast=ballast) for index in range(WIDTH)]
