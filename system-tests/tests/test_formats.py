"""The current build reads and finishes what earlier builds have stored."""

from collections import Counter

import pytest

from formats import answers
from formats.agent import Job
from formats.client import PLACE, Client
from formats.database import format_name
from formats.fixture import FIXTURES, Fixture
from formats.world import empty_world
from operating.monitoring import total
from rig import eventually

FOLDERS = sorted(FIXTURES.glob("*/"))
TROUBLE = ["runtime_faults", "runtime_set_aside", "consumer_losses"]


def test_the_current_format_has_a_fixture():
    names = [folder.name for folder in FOLDERS]
    assert format_name() in names, "there is a new migration: run `make fixture`"


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_stored_executions_are_read_and_finished(folder, tmp_path):
    fixture = Fixture.read(folder)
    script = fixture.script
    with empty_world(tmp_path) as world:
        fixture.load(world)
        client = Client(world.sandbox.start())
        assert list(changed_answers(client, fixture)) == []

        world.agent.may_end = lambda job: True
        for signal in script["signals"]:
            client.signal(*signal)
        for name in script["terminate"]:
            client.terminate(name)
        for launch in script["launch"]:
            client.launch(*launch)
        outcomes = {name: client.outcome(name) for name in script["outcomes"]}
        assert outcomes == script["outcomes"]
        for plan, output in script["schedules"].items():
            assert client.outcome(first_launch(client, plan)) == output

        for execution in executions(client):
            name = execution["id"]["name"]
            numbers = [transition.sequence for transition in client.transitions(name)]
            assert numbers == list(range(1, len(numbers) + 1)), name
        assert_nothing_ran_again([Job(*job) for job in script["started"]], world.agent)
        assert [
            t for t in TROUBLE if total(world.sandbox, f"turboprop_{t}_total")
        ] == []
        assert world.sql("select cause from admin.set_aside_transitions") == []
        assert list(changed_answers(client, fixture)) == []


def changed_answers(client, fixture):
    for old in fixture.answers:
        subject = old.get("path") or old["execution"]
        yield from answers.differences(old["answer"], answers.ask(client, old), subject)


def executions(client, filters=""):
    page = client.get(f"/api/v1/executions/{PLACE}?limit=500&filters={filters}")
    return page.get("executions", [])


def first_launch(client, plan):
    found = eventually(lambda: executions(client, f"eq(launch_plan.name,{plan})"), plan)
    return found[0]["id"]["name"]


def assert_nothing_ran_again(before, agent):
    jobs = before + agent.started
    starts = Counter(job.output_prefix for job in jobs)
    assert [prefix for prefix, count in starts.items() if count > 1] == []
    assert [job for job in jobs if job.attempt > (job.task == "flaky")] == []
    assert [job for job in agent.started if job.task == "cached"] == [], "a cache miss"
