"""What can be told from the compose file and the chart without starting them."""

import json
import re

import pytest
import yaml

from rig import turboprop
from rig.chart import CHART, helm
from rig.images import COMPOSE_FILE, docker_compose, run
from rig.package import ROOT, VERSION

LEAST = {
    "image": {"prefix": "registry.example/turboprop"},
    "kafka": {"bootstrapServers": ["kafka:9092"]},
    "database": {"host": "postgres"},
    "storage": {"bucket": "blobs"},
    "auth": {"allowAnonymous": True},
}


@pytest.fixture(scope="module")
def compose():
    options = ["-f", COMPOSE_FILE, "--profile=example", "config", "--format=json"]
    return json.loads(run(docker_compose(), *options))


def test_compose_publishes_on_loopback_only(compose):
    services = compose["services"].values()
    ports = [port for each in services for port in each.get("ports", [])]
    assert [(port["host_ip"], port["published"]) for port in ports] == [
        ("127.0.0.1", "30080"),
        ("127.0.0.1", "30002"),
    ]
    assert {each.get("network_mode") for each in services} == {None, "service:network"}


def test_compose_settings_are_all_used(compose, tmp_path):
    file = tmp_path / "settings.yaml"
    file.write_text(compose["configs"]["settings"]["content"])
    report = turboprop("check-config", file).stdout
    assert "0 ignored, 0 rejected" in report, report


def test_compose_never_pulls_an_image_under_our_name(compose):
    ours = [s for s in compose["services"].values() if "turboprop" in s["image"]]
    assert {each["pull_policy"] for each in ours} == {"never"}
    built = {each["image"]: each["build"]["target"] for each in ours if "build" in each}
    for each in ours:
        assert each["image"] == f"turboprop/{built[each['image']]}:{VERSION}"


def test_the_chart_has_the_version_of_the_build():
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == VERSION


def test_the_images_have_the_python_packages_that_are_tested():
    def pins(file):
        return set(re.findall(r"^\S+==\S+", (ROOT / file).read_text(), re.MULTILINE))

    assert set() < pins("deploy/image/requirements.txt") <= pins("requirements-dev.txt")


def render(values, name="main"):
    merged = {key: LEAST.get(key, {}) | values.get(key, {}) for key in LEAST | values}
    return helm("template", name, values=merged)


def objects(values, name="main"):
    done = render(values, name)
    assert done.returncode == 0, done.stderr
    return list(filter(None, yaml.safe_load_all(done.stdout)))


OFF = {"enabled": False}


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        (
            {"auth": {"allowAnonymous": False}},
            "set auth.provider.url, auth.issuer, or auth.allowAnonymous",
        ),
        ({"auth": {"issuer": "https://login.example"}}, "needs auth.audiences"),
        ({"auth": {"provider": {"url": "https://login.example"}}}, "provider.clientId"),
        ({"database": {"host": ""}}, "required: database.host"),
        ({"database": {"password": "in the open"}}, "/database/password"),
        ({"database": {"tls": {"mode": "prefer"}}}, "/database/tls/mode"),
        ({"kafka": {"sasl": {"user": "u"}}}, "kafka.sasl needs all of"),
        ({"kafka": {"sasl": {"mechanism": "AWS_MSK_IAM"}}}, "needs kafka.tls.enabled"),
        ({"kafka": {"sasl": {"tokenEndpoint": "https://a"}}}, "need each other"),
        ({"kafka": {"tls": {"ca": {"secret": "ca"}}}}, "kafka.tls.enabled is false"),
        ({"storage": {"kind": "azure"}}, "storage.account must be set"),
        ({"storage": {"identity": "a", "credentialsSecret": "b"}}, "and not both"),
        ({"gateway": {"replica": 3}}, "'replica' not allowed"),
        ({"cluster": {"name": "East"}}, "/cluster/name"),
        ({"controlPlane": {"clusters": ["west"]}}, "'default' would get no work"),
        ({"controlPlane": OFF, "cluster": OFF}, "Nothing to install"),
        ({"tasks": {"templates": {"s.yaml": "kind: Secret"}}}, "a Secret in s.yaml"),
    ],
)
def test_wrong_values_are_refused(values, complaint):
    done = render(values)
    assert done.returncode != 0
    assert complaint in done.stderr


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("", ("main-admin.default.svc:30080", "true")),
        ("https://flyte.example/", ("flyte.example:443", "false")),
        ("http://flyte.example:81", ("flyte.example:81", "true")),
    ],
)
def test_tasks_are_told_where_admin_is(url, expected):
    (text,) = (
        each["data"]["turboprop.yaml"]
        for each in objects({"api": {"publicUrl": url}})
        if (each["kind"], each["metadata"]["name"]) == ("ConfigMap", "main-gateway")
    )
    found = list(yaml.safe_load_all(text))[-1]["plugins"]["k8s"]["default-env-vars"]
    assert (found["FLYTE_PLATFORM_URL"], found["FLYTE_PLATFORM_INSECURE"]) == expected


def test_admin_alone_gets_what_its_own_authorisation_server_needs(tmp_path):
    auth = {
        "provider": {"url": "https://login.example", "clientId": "web"},
        "keySecrets": ["flyte-admin-secrets"],
        "staticClients": {"robot": {"client_secret": "hash"}},
    }
    found = {(o["kind"], o["metadata"]["name"]): o for o in objects({"auth": auth})}
    file = tmp_path / "settings.yaml"
    file.write_text(found["ConfigMap", "main-admin"]["data"]["turboprop.yaml"])

    report = turboprop("check-config", file).stdout
    assert "0 ignored, 0 rejected" in report, report
    assert "staticClients.robot.client_secret" in report
    holders = [name for name, o in found.items() if "flyte-admin-secrets" in str(o)]
    assert holders == [("StatefulSet", "main-admin")]
    assert "'mountPath': '/etc/secrets'" in str(found[holders[0]])


def by_name(values):
    return {(each["kind"], each["metadata"]["name"]): each for each in objects(values)}


@pytest.mark.parametrize(
    ("storage", "annotation"),
    [
        ({"kind": "s3"}, "eks.amazonaws.com/role-arn"),
        ({"kind": "google"}, "iam.gke.io/gcp-service-account"),
        ({"kind": "azure", "account": "one"}, "azure.workload.identity/client-id"),
    ],
)
def test_services_and_tasks_get_their_workload_identities(
    storage, annotation, tmp_path
):
    identities = {
        "storage": storage | {"identity": "ours"},
        "tasks": {"identity": "theirs"},
    }
    found = by_name(identities)
    label = "true" if storage["kind"] == "azure" else None

    for name in ("main-admin", "main-propeller", "main-gateway"):
        assert found["ServiceAccount", name]["metadata"]["annotations"] == {
            annotation: "ours"
        }
        labels = found["StatefulSet", name]["spec"]["template"]["metadata"]["labels"]
        assert labels.get("azure.workload.identity/use") == label
    template = found["ConfigMap", "main-cluster-resources"]["data"]["01-identity.yaml"]
    assert yaml.safe_load(template)["metadata"]["annotations"] == {annotation: "theirs"}
    assert "serviceaccounts" in str(found["ClusterRole", "main-gateway.default"])
    text = found["ConfigMap", "main-gateway"]["data"]["turboprop.yaml"]
    k8s = list(yaml.safe_load_all(text))[-1]["plugins"]["k8s"]
    assert k8s.get("default-labels", {}).get("azure.workload.identity/use") == label
    assert k8s["default-env-vars"].get("AZURE_STORAGE_ACCOUNT_NAME") == storage.get(
        "account"
    )
    file = tmp_path / "admin.yaml"
    file.write_text(found["ConfigMap", "main-admin"]["data"]["turboprop.yaml"])
    assert "0 ignored, 0 rejected" in turboprop("check-config", file).stdout


@pytest.mark.parametrize(
    ("storage", "setting", "entry"),
    [
        ({"kind": "google"}, "json_path", "key.json"),
        ({"kind": "azure", "account": "one"}, "key_path", "AZURE_STORAGE_ACCOUNT_KEY"),
    ],
)
def test_a_stores_key_is_mounted_where_its_setting_says(storage, setting, entry):
    found = by_name({"storage": storage | {"credentialsSecret": "keys"}})

    pod = found["StatefulSet", "main-propeller"]["spec"]["template"]["spec"]
    (volume,) = (each for each in pod["volumes"] if each["name"] == "secrets")
    items = [{"key": entry, "path": "storage-key"}]
    assert volume["projected"]["sources"] == [
        {"secret": {"name": "keys", "items": items}}
    ]
    assert "AWS_" not in str(pod)
    text = found["ConfigMap", "main-propeller"]["data"]["turboprop.yaml"]
    config = next(yaml.safe_load_all(text))["storage"]["stow"]["config"]
    assert config[setting] == "/etc/turboprop/secrets/storage-key"


def test_long_release_names_stay_apart_and_short_enough():
    names = [
        each["metadata"]["name"]
        for last in "ab"
        for each in objects({}, "x" * 52 + last)
        if each["kind"] == "StatefulSet"
    ]
    assert len(set(names)) == 6
    assert max(map(len, names)) <= 52
