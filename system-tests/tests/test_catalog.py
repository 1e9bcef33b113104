"""What the catalog's clients can rely on when admin is killed."""

import hashlib
from urllib.request import Request, urlopen

import grpc
from flyteidl.admin import common_pb2 as common
from flyteidl.admin import launch_plan_pb2 as plans
from flyteidl.service.dataproxy_pb2 import CreateUploadLocationRequest
from flyteidl.service.dataproxy_pb2_grpc import DataProxyServiceStub

from harness import DOMAIN, PROJECT, eventually
from rig import Sandbox
from workflows.admin import every_minute

PERIOD = 3


def activate_frequent_plan(backend):
    backend.register(every_minute)
    plan = backend.serialize(every_minute)
    plan.id.name = "frequent"
    plan.spec.entity_metadata.schedule.cron_schedule.schedule = f"@every {PERIOD}s"
    admin = backend.admin
    admin.CreateLaunchPlan(plans.LaunchPlanCreateRequest(id=plan.id, spec=plan.spec))
    admin.UpdateLaunchPlan(plans.LaunchPlanUpdateRequest(id=plan.id, state="ACTIVE"))


def ticks(backend):
    request = common.ResourceListRequest(
        id={"project": PROJECT, "domain": DOMAIN},
        filters="eq(mode,SCHEDULED)",
        sort_by={"key": "created_at", "direction": "ASCENDING"},
        limit=1000,
    )
    found = backend.admin.ListExecutions(request, wait_for_ready=True).executions
    return [execution.spec.metadata.scheduled_at.seconds for execution in found]


def upload_url(sandbox, content):
    request = CreateUploadLocationRequest(
        project=PROJECT, domain=DOMAIN, content_md5=hashlib.md5(content).digest()
    )
    with grpc.insecure_channel(sandbox.endpoint) as channel:
        return DataProxyServiceStub(channel).CreateUploadLocation(request).signed_url


def test_schedules_and_signed_urls_survive_a_kill(tmp_path, connect, agents):
    with Sandbox(tmp_path, agents.config) as sandbox:
        backend = connect(sandbox)
        url = upload_url(sandbox, b"signed before the kill")
        activate_frequent_plan(backend)
        before = eventually(lambda: ticks(backend), "a tick")

        sandbox.kill()
        sandbox.start()

        eventually(lambda: len(ticks(backend)) >= len(before) + 5, "missed ticks")
        fired = ticks(backend)
        assert fired == [before[0] + PERIOD * i for i in range(len(fired))]
        with urlopen(Request(url, b"signed before the kill", method="PUT")) as reply:
            assert reply.status == 200
        listed = sandbox.cli("schedules").stdout
        assert "flytesnacks/development/frequent@" in listed
        assert f"@every {PERIOD}s" in listed
