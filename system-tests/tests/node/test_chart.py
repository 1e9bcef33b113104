"""The conformance suite, and an upgrade, on what the Helm chart installs."""

import os
import subprocess
import sys

import grpc
import pytest
from flyteidl.admin.project_pb2 import ProjectListRequest
from flyteidl.service.admin_pb2_grpc import AdminServiceStub

from cluster.tools import errors, running_pod
from flows import pods
from rig import chart_cluster, feed, node_images
from rig.agents import CONFORMANCE

pytestmark = pytest.mark.skipif(
    not chart_cluster.is_wanted(), reason="needs `rig.on_node --chart`"
)


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("topic", ["basics", "control", "dynamic", "agents", "admin"])
def test_conformance(cluster, node, topic):
    variables = {
        "CONFORMANCE_CONFIG": str(cluster.admin.client_config),
        "CONFORMANCE_IMAGE": node.load(node_images.task_with_frames()),
        **cluster.agents.variables,
        **cluster.s3.variables,
    }
    command = [sys.executable, "-B", "-m", "pytest", "-n", "3", "-m", topic]
    subprocess.run(command, cwd=CONFORMANCE, env=os.environ | variables, check=True)


def test_the_feed_agrees_with_the_api(backend, cluster):
    """On all that has run so far."""
    assert backend.start(pods.nothing, arg="").wait() == "SUCCEEDED"
    print(feed.audit(cluster.admin.api, cluster.kafka))


def test_a_call_without_a_token_is_refused(cluster):
    trust = grpc.ssl_channel_credentials(cluster.admin.certificate.read_bytes())
    with grpc.secure_channel(cluster.admin.endpoint, trust) as channel:
        with pytest.raises(grpc.RpcError) as refusal:
            AdminServiceStub(channel).ListProjects(ProjectListRequest(), timeout=60)
        assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED


def test_a_task_runs_on_through_an_upgrade_to_tls_and_sign_in(
    node, connect, tmp_path, gate
):
    from harness import Run

    with chart_cluster.ChartCluster(node, tmp_path, secure=False) as cluster:
        before = connect(cluster.admin, image=cluster.image)
        held = before.start(pods.hold, arg=gate.arg)
        running_pod(node, held, gate)
        old = cluster.pod_ids()

        cluster.install(secure=True)

        assert cluster.pod_ids().isdisjoint(old)
        gate.open()
        run = Run(connect(cluster.admin), held.name, pods.hold)
        assert (run.wait(), errors(run), gate.starts()) == ("SUCCEEDED", [], 1)
