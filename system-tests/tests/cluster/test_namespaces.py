"""Templates. tests/node runs these too, on a real node."""

from flyteidl.admin.matchable_resource_pb2 import MatchingAttributes
from flyteidl.admin.project_domain_attributes_pb2 import (
    ProjectDomainAttributes,
    ProjectDomainAttributesUpdateRequest,
)

from cluster.tools import MARKS, running_pod
from flows import pods

pytestmark = MARKS


def test_base_template(backend, kube, namespace, gate):
    missing = backend.start(pods.templated, arg=gate.arg).failure()
    assert "there is no PodTemplate 'base'" in missing.message

    variable = {"name": "FROM_TEMPLATE", "value": "inherited"}
    template = kube.call("GET", f"{namespace}/podtemplates/usual")
    template["metadata"] = {"name": "base"}
    template["template"]["spec"]["containers"][0]["env"] = [variable]
    kube.call("POST", f"{namespace}/podtemplates", template)
    assert backend.start(pods.templated, arg=gate.arg).wait() == "SUCCEEDED"
    assert gate.path.read_text() == "inherited\n"


def test_default_template_comes_with_the_namespace(backend, kube, gate):
    pod = running_pod(kube, backend.start(pods.hold, arg=gate.arg), gate)
    assert pod["metadata"]["labels"]["from-template"] == "usual"


def test_attribute_changes_the_namespaces_quota(backend, kube, namespace, gate):
    quota = f"{namespace}/resourcequotas/project-quota"
    account = kube.call("GET", f"{namespace}/serviceaccounts/default")["metadata"]
    assert account["annotations"]["example.com/role"] == "flytesnacks-development"
    assert kube.call("GET", quota)["spec"]["hard"] == {"limits.cpu": "1k"}

    values = {"attributes": {"projectQuotaCpu": "64"}}
    attributes = ProjectDomainAttributes(
        project="flytesnacks",
        domain="development",
        matching_attributes=MatchingAttributes(cluster_resource_attributes=values),
    )
    update = ProjectDomainAttributesUpdateRequest(attributes=attributes)
    backend.admin.UpdateProjectDomainAttributes(update)
    gate.open()
    assert backend.start(pods.hold, arg=gate.arg).wait() == "SUCCEEDED"
    assert kube.call("GET", quota)["spec"]["hard"] == {"limits.cpu": "64"}
