"""Brings the current build to the moment that a fixture holds."""

from contextlib import closing
from typing import Any

from flyteidl.admin import launch_plan_pb2, task_pb2, workflow_pb2
from flyteidl.admin.project_domain_attributes_pb2 import (
    ProjectDomainAttributesUpdateRequest,
)

from chaos.workflows import DOMAIN, LARGE, PROJECT
from formats import answers, database, topics, workflows
from formats.agent import Job
from formats.brakes import GATEWAY, PROPELLER, RECORDER, Brakes
from formats.client import Client
from formats.fixture import Fixture, read_files
from formats.workflows import APPROVAL, SIGNAL, identifier
from formats.world import World
from rig import eventually

TRANSITIONS, HEARTBEATS = "turboprop.transitions", "turboprop.cluster-status"
EXECUTIONS = "turboprop.default.executions"
COMMANDS = "turboprop.default.task-commands"
STATUSES = "turboprop.default.task-status"


class Scenario:
    def __init__(self, world: World) -> None:
        self.world = world
        self.client = Client(world.sandbox)
        self.outcomes: dict[str, int | str] = {}
        self.failing = {"retried"}
        world.agent.may_end = self._may_end

    def play(self) -> Fixture:
        self._register()
        self._finish_some()
        self._leave_waiting()
        # The fixture gets a key that is no secret.
        self.world.sql("update admin.signing_key set secret = sha256('')")
        with closing(Brakes(self.world)) as brakes:
            records = self._leave_in_flight(brakes)
            self._activate_schedule()
            told = [
                question | {"answer": answers.ask(self.client, question)}
                for question in answers.questions(self.world)
            ]
            self.world.sandbox.kill()
            with self.world.connect() as connection:
                sql = database.dump(connection)
        script = {
            "signals": [["signal", SIGNAL, 70], ["approval", APPROVAL, True]],
            "terminate": ["hibernation"],
            # Old plans launched anew. The first finds an old cache entry.
            "launch": [["new-hit", "cached", 5], ["new-parent", "parent", 10]],
            "outcomes": self.outcomes | {"new-hit": 6, "new-parent": 14},
            "schedules": {"scheduled": 91},
            "started": sorted(self.world.agent.started),
        }
        layout, blobs = topics.layout(self.world.kafka), read_files(self.world.blobs)
        return Fixture(sql, layout, records, blobs, told, script)

    def _may_end(self, job: Job) -> bool:
        if job.task == "flaky":
            return job.attempt == 0 and job.execution in self.failing
        is_first_element = job.execution == "map" and job.x == 0
        is_prompt = job.task in ("broken", "expand") or is_first_element
        return is_prompt or job.execution.startswith("done-")

    def _launch(self, name: str, plan: str, x: int, outcome: int | str) -> None:
        self.client.launch(name, plan, x)
        self.outcomes[name] = outcome

    def _register(self) -> None:
        call = self.client.call
        for task in workflows.TASKS:
            spec = {"template": task}
            call("CreateTask", task_pb2.TaskCreateRequest(id=task["id"], spec=spec))
        for name in workflows.WORKFLOWS:
            id, spec = identifier("WORKFLOW", name), workflows.workflow(name)
            call("CreateWorkflow", workflow_pb2.WorkflowCreateRequest(id=id, spec=spec))
            self._register_plan(name, workflows.launch_plan(name))
        self._register_plan("scheduled", workflows.scheduled_plan(90))
        matching = {"cluster_resource_attributes": {"attributes": {"team": "tides"}}}
        own = {"project": PROJECT, "domain": DOMAIN, "matching_attributes": matching}
        request = ProjectDomainAttributesUpdateRequest(attributes=own)
        call("UpdateProjectDomainAttributes", request)

    def _register_plan(self, name: str, spec: Any) -> None:
        id = identifier("LAUNCH_PLAN", name)
        request = launch_plan_pb2.LaunchPlanCreateRequest(id=id, spec=spec)
        self.client.call("CreateLaunchPlan", request)

    def _activate_schedule(self) -> None:
        id = identifier("LAUNCH_PLAN", "scheduled")
        request = launch_plan_pb2.LaunchPlanUpdateRequest(id=id, state="ACTIVE")
        self.client.call("UpdateLaunchPlan", request)

    def _finish_some(self) -> None:
        self._launch("done-cached", "cached", 5, 6)
        self._launch("done-map", "map", 10, 14)
        self._launch("done-failed", "broken", 10, "Broken")
        self._launch("done-aborted", "hibernation", 10, "ABORTED")
        self.client.terminate("done-aborted")
        for name, wanted in self.outcomes.items():
            if (found := self.client.outcome(name)) != wanted:
                raise RuntimeError(f"{name} ended with {found}, not with {wanted}")

    def _leave_waiting(self) -> None:
        with_a_job: list[tuple[str, str, int, int | str]] = [
            ("job", "job", 10, 13),
            ("retried", "retry", 15, 16),
            ("between-retries", "retry", 17, 18),
            ("branch", "branch", 20, 21),
            ("sub", "sub", 25, 29),
            ("parent", "parent", 30, 34),
            ("map", "map", 35, 39),
            ("dynamic", "dynamic", 40, 43),
            ("failure-node", "cleanup", 45, "Broken"),
            ("large", "large", 50, LARGE + 50),
            ("cache-hit", "hit", 5, 7),
            ("lease-holder", "cached", 55, 56),
            ("admitted", "limited", 60, 61),
        ]
        for launch in with_a_job:
            self._launch(*launch)
        running = self.world.agent.running
        eventually(lambda: len(running) == len(with_a_job), "a job of each execution")
        self._launch("lease-waiter", "cached", 55, 56)
        self._launch("queued", "limited", 65, 66)
        self._launch("signal", "signal", 0, 71)
        self._launch("command-in-outbox", "signal", 0, 73)
        self._launch("signal-in-topic", "signal", 0, 75)
        self._launch("approval", "approval", 80, 81)
        self._launch("hibernation", "hibernation", 0, "ABORTED")
        self._until_rows(4, "admin.signals")
        self._until_rows(2, "admin.cache_claims")
        self._until_rows(
            1, "admin.executions where lane is not null and last_sequence > 0"
        )
        eventually(lambda: not self._kinds_at_rest(), "a waiting node of every kind")
        for schema in database.SCHEMAS:
            self._until_rows(0, f"{schema}.outbox")

    def _kinds_at_rest(self) -> set[str]:
        """The kinds of which no node is open. A new kind stays here until it has a case."""
        api = self.world.sandbox.api
        kinds = api.message("turboprop.v1.NodeChanged").Kind
        parse = api.message("turboprop.v1.Transition").FromString
        rows = self.world.sql(
            "select body from admin.node_executions n join admin.transitions t"
            " on t.execution_id = n.execution_id and sequence = last_sequence where not ended"
        )
        waiting = {kinds.Name(parse(body).node_changed.kind) for (body,) in rows}
        return set(kinds.keys()) - waiting - {"KIND_UNSPECIFIED", "START", "END"}

    def _leave_in_flight(self, brakes: Brakes) -> list[dict[str, Any]]:
        """Leaves unread records in every topic, and rows in every outbox.

        A topic is read before its writer's last commit, which so counts as not yet sent.
        """
        kafka = self.world.kafka
        brakes.halt(RECORDER)
        brakes.halt(GATEWAY)
        self.failing.add("between-retries")
        brakes.until_waiting(GATEWAY)

        self._launch("nap", "nap", 82, 83)
        self._launch("command-in-topic", "single", 84, 85)
        self._until_record(TRANSITIONS, "nap")
        self._until_record(COMMANDS, "command-in-topic")
        self._until_rows(0, "propeller_default.outbox")
        brakes.keep_outbox("propeller_default")
        records = topics.records(kafka, TRANSITIONS) + topics.records(kafka, COMMANDS)
        self.client.signal("command-in-outbox", SIGNAL, 72)
        self._until_record(COMMANDS, "command-in-outbox")
        brakes.halt(PROPELLER)
        if any(r.key.endswith("/nap") for r in kafka.records(COMMANDS)):
            raise RuntimeError(
                "the short sleep ended too soon: try on a quieter machine"
            )

        before = len(kafka.records(STATUSES))
        brakes.let_one_through(GATEWAY)
        eventually(lambda: len(kafka.records(STATUSES)) > before, "the failed attempt")

        self.client.signal("signal-in-topic", SIGNAL, 74)
        self._launch("launch-in-topic", "single", 86, 87)
        self._until_rows(0, "admin.outbox")
        brakes.keep_outbox("admin")
        for topic in (EXECUTIONS, STATUSES, HEARTBEATS):
            records += topics.records(kafka, topic)
        self._launch("launch-in-outbox", "single", 88, 89)
        return records

    def _until_rows(self, count: int, source: str) -> None:
        query = f"select 1 from {source}"
        eventually(lambda: len(self.world.sql(query)) == count, f"{count} of {source}")

    def _until_record(self, topic: str, name: str) -> None:
        def is_there() -> bool:
            keys = (record.key for record in self.world.kafka.records(topic))
            return any(key.endswith(f"/{name}") for key in keys)

        eventually(is_there, f"a record of {name} in {topic}")
