"""The chart in a real API server, and the services on what it gave them."""

from contextlib import ExitStack
from itertools import product

import pytest
import yaml

from flows import pods
from rig import S3, Installation, eventually, turboprop
from rig.chart import CHART, Release, Replica
from rig.kube_client import KubeError

EXAMPLE = yaml.safe_load((CHART / "example-values.yaml").read_text())
SERVICES = ["admin", "propeller", "gateway"]
OFF = {"enabled": False}


@pytest.fixture(scope="module")
def values():
    """The example, and every option that it leaves out."""
    kafka, api = EXAMPLE["kafka"], EXAMPLE["api"]
    ingress = {"host": "flyte.example.com", "className": "a", "tlsSecret": "flyte-tls"}
    gateway = {
        "replicas": 3,
        "javaOptions": "-Xss1m",
        "env": [{"name": "TZ", "value": "UTC"}],
        "volumes": [{"name": "more", "emptyDir": {}}],
        "volumeMounts": [{"name": "more", "mountPath": "/more"}],
        "podLabels": {"team": "platform"},
        "podAnnotations": {"note": "a: b"},
        "serviceAccountAnnotations": {"example.com/role": "gateway"},
        "nodeSelector": {"pool": "system"},
        "tolerations": [{"operator": "Exists"}],
    }
    store = {"endpoint": "http://s3:9000", "publicEndpoint": "https://s3.example.com"}
    return EXAMPLE | {
        "image": EXAMPLE["image"] | {"tag": "1", "pullSecrets": ["registry"]},
        "kafka": kafka | {"tls": kafka["tls"] | {"clientSecret": "kafka-client"}},
        "storage": EXAMPLE["storage"] | store,
        "api": api | {"ingress": ingress},
        "auth": EXAMPLE["auth"] | {"ca": {"secret": "private-ca"}},
        "tracing": {"endpoint": "http://collector:4318", "sampleRatio": 0.1},
        "secretConfig": {"secret": "more-settings"},
        "gateway": gateway,
    }


@pytest.fixture(scope="module")
def together(kube, key_pair, values):
    release = Release(kube, "together")
    pair = {file.name: file.read_text() for file in key_pair.iterdir()}
    keys = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "key"}
    secrets = {
        "private-ca": {"ca.crt": pair["tls.crt"]},
        "flyte-tls": pair,
        "kafka-client": pair,
        "kafka-user": {"password": "one"},
        "postgres-user": {"password": "two"},
        "bucket-keys": keys,
        "more-settings": {"config.yaml": "flyteadmin: {envs: {TOKEN: three}}"},
    }
    for name, entries in secrets.items():
        release.add_secret(name, entries)
    release.install(values)
    return release


def test_its_pods_meet_the_restricted_standard(together, kube):
    found = together.stateful_sets()
    replicas = {service: each["spec"]["replicas"] for service, each in found.items()}
    assert replicas == {"admin": 2, "propeller": 2, "gateway": 3}
    for each in found.values():
        pod = {"metadata": {"name": "one"}, "spec": each["spec"]["template"]["spec"]}
        kube.call("POST", f"{together.path}/pods?dryRun=All", pod)
    del pod["spec"]["securityContext"]
    with pytest.raises(KubeError, match="violates PodSecurity"):
        kube.call("POST", f"{together.path}/pods?dryRun=All", pod)


@pytest.mark.parametrize("service", SERVICES)
def test_its_settings_are_all_used(together, service, tmp_path):
    files = Replica(together, service, tmp_path).env["TURBOPROP_CONFIG"].split(",")
    report = turboprop("check-config", *files).stdout
    assert "0 ignored, 0 rejected" in report, report
    used = [
        "kafka.tls.keyFile",
        "kafka.sasl.passwordFile",
        "database.tls.caFile",
        "flyteadmin.envs",
        "externalAuthServer.baseUrl" if service == "admin" else "turboprop.compute",
    ]
    assert [key for key in used if key not in report] == []
    assert (tmp_path / "etc/turboprop/secrets/api.key").exists() == (service == "admin")


def test_an_upgrade_restarts_only_the_pods_whose_settings_change(together, values):
    def templates():
        return {k: v["spec"]["template"] for k, v in together.stateful_sets().items()}

    before = templates()
    together.install(values | {"controlPlane": {"clusters": ["default", "east"]}})
    assert [key for key, now in templates().items() if now != before[key]] == ["admin"]


def rights(release, service, namespace):
    """What the API server lets the service's account do there, by resource."""
    resources = (
        "pods pods/log pods/exec events podtemplates resourcequotas namespaces secrets"
        " configmaps serviceaccounts serviceaccounts/token nodes"
    )
    verbs = ["get", "list", "watch", "create", "update", "patch", "delete"]
    user = f"system:serviceaccount:{release.name}:{release.name}-{service}"
    allowed = {}
    for resource, verb in product(resources.split(), verbs):
        kind, _, part = resource.partition("/")
        asked = {"resource": kind, "subresource": part, "namespace": namespace}
        review = {"spec": {"user": user, "resourceAttributes": asked | {"verb": verb}}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        if release.kube.call("POST", path, review)["status"]["allowed"]:
            allowed[resource] = f"{allowed.get(resource, '')} {verb}".strip()
    return allowed


FOR_PODS = {
    "pods": "get list watch create patch delete",
    "pods/log": "get",
    "events": "list",
    "podtemplates": "get list watch",
    "resourcequotas": "list watch",
    "namespaces": "get",
}


def test_only_the_gateway_has_rights(together):
    assert rights(together, "admin", "together") == {}
    assert rights(together, "propeller", "together") == {}
    assert rights(together, "gateway", "any") == FOR_PODS | {
        "namespaces": "get create patch",
        "nodes": "get list watch",
        "resourcequotas": "get list watch create patch",
    }


def test_with_one_namespace_the_gateway_has_rights_only_there(kube):
    release = Release(kube, "confined")
    release.install(EXAMPLE | {"controlPlane": OFF, "tasks": {"namespace": "default"}})
    assert rights(release, "gateway", "default") == FOR_PODS
    assert rights(release, "gateway", "confined") == {}


def install_beside(installation, s3, release, values):
    """With the addresses and passwords of those servers."""
    servers = yaml.safe_load((installation.data / "servers.yaml").read_text())
    database, kafka = (servers["turboprop"][key] for key in ("database", "kafka"))
    release.add_secret("postgres", {"password": database["password"]})
    keys = {"AWS_ACCESS_KEY_ID": s3.key, "AWS_SECRET_ACCESS_KEY": s3.secret}
    release.add_secret("s3", keys)
    database |= {
        "port": int(database["port"]),
        "password": {"secret": "postgres"},
        "tls": {"mode": "disable"},
    }
    storage = {"bucket": "turboprop", "endpoint": s3.url, "credentialsSecret": "s3"}
    addresses = {
        "image": EXAMPLE["image"],
        "kafka": {"bootstrapServers": [kafka["bootstrapServers"]], "partitions": 2},
        "database": database,
        "storage": storage,
    }
    release.install(addresses | values)


@pytest.mark.parametrize(
    "only", ["", pytest.param("default", marks=pytest.mark.cluster)]
)
def test_installed_apart_it_runs_pods_under_its_own_account(
    kube, connect, tmp_path, only
):
    control, east = Release(kube, f"control{only}"), Release(kube, f"east{only}")
    shared = {"tasks": EXAMPLE["tasks"] | {"namespace": only}}
    of_control = {
        "controlPlane": {"clusters": ["east"], "seedProjects": ["flytesnacks"]},
        "cluster": OFF,
        "auth": {"allowAnonymous": True},
    }
    of_east = {
        "controlPlane": OFF,
        "cluster": {"name": "east"},
        "config": {"cluster_resources": EXAMPLE["config"]["cluster_resources"]},
    }
    with ExitStack() as stack:
        s3 = stack.enter_context(S3(tmp_path / "s3"))
        installation = stack.enter_context(Installation(tmp_path / "servers"))
        install_beside(installation, s3, control, shared | of_control)
        install_beside(installation, s3, east, shared | of_east)
        assert list(control.stateful_sets()) == ["admin"]
        assert list(east.stateful_sets()) == ["gateway", "propeller"]
        admin, _, gateway = replicas = [
            Replica(control if name == "admin" else east, name, tmp_path / name)
            for name in SERVICES
        ]
        for replica in replicas:
            stack.callback(replica.spawn().close)
        for replica in replicas:
            replica.wait_until_ready()
        backend = connect(admin)

        (tmp_path / "gate.go").touch()
        run = backend.start(pods.hold, arg=str(tmp_path / "gate"))
        assert run.wait() == "SUCCEEDED", run.execution.closure.error
        eventually(lambda: not kube.pods(f"execution-id={run.name}"), "its pod to go")
        namespace = f"/api/v1/namespaces/{only or 'flytesnacks-development'}"
        quota = kube.call("GET", f"{namespace}/resourcequotas/project-quota")
        assert quota["spec"]["hard"] == {"limits.cpu": "64"}

        failed = backend.start(pods.crash, arg="last words")
        assert failed.wait() == "FAILED"
        links = failed.tasks(*failed.nodes())[-1].closure.logs
        (saved,) = (link.uri for link in links if link.uri.startswith("s3://"))
        evidence = s3.read(saved).decode()
        assert "last words" in evidence
        lines = f"{evidence}\n{gateway.log()}".lower().splitlines()
        refusals = [line for line in lines if "forbidden" in line]
        # A Role cannot cover nodes, and the gateway says so once.
        assert len(refusals) == bool(only), refusals
        assert all("cannot watch nodes" in line for line in refusals)
