"""check-config on a release of Flyte in a real API server, and the values that it writes."""

import pytest
import yaml

from rig import turboprop
from rig.chart import Release, Replica
from rig.package import ROOT

MANIFESTS = ROOT / "deploy/sandbox/src/test/resources/flyte-release.yaml"


@pytest.fixture(scope="module")
def flyte(kube):
    release = Release(kube, "flyte")
    for each in yaml.safe_load_all(MANIFESTS.read_text()):
        api = "api" if each["apiVersion"] == "v1" else "apis"
        path = f"/{api}/{each['apiVersion']}/namespaces/flyte/{each['kind'].lower()}s"
        kube.call("POST", path, each)
    release.add_secret("elsewhere", {"x.yaml": "flyteadmin: {maxParallelism: 7}"})
    return release


def test_a_release_becomes_values_that_install(kube, flyte, tmp_path):
    values, secrets = tmp_path / "values.yaml", tmp_path / "secrets.yaml"
    files = [f"--write-values={values}", f"--write-secrets={secrets}"]
    done = turboprop(
        "check-config", "-n", "flyte", *files, KUBECONFIG=str(kube.kubeconfig)
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "secret/elsewhere/x.yaml: flyteadmin.maxParallelism" in done.stdout
    assert "hush" not in done.stdout + done.stderr + values.read_text()

    Release(kube, "work")
    moved = Release(kube, "moved")
    moved.add_secret("turboprop-database", {"password": "one"})
    moved.add_secret("turboprop-config", {"config.yaml": secrets.read_text()})
    written = yaml.safe_load(values.read_text())
    # A replica that is a local process cannot have the volume that this key names.
    del written["config"]["cluster_resources"]
    moved.install(written)
    admin = Replica(moved, "admin", tmp_path / "admin")
    report = turboprop("check-config", *admin.env["TURBOPROP_CONFIG"].split(",")).stdout
    assert "0 ignored, 0 rejected" in report, report
    for key in ("default-max-attempts", "connection.secret-key", "seedProjects[0]"):
        assert key in report


def test_a_release_that_may_not_be_read_is_an_error(kube, flyte):
    kubeconfig = kube.kubeconfig_for("flyte", "api")
    done = turboprop("check-config", "-n", "flyte", "--kubeconfig", kubeconfig)
    assert done.returncode == 1
    assert "Cannot list the PodTemplates in namespace flyte" in done.stderr
    assert "forbidden" in done.stderr
