"""Which namespaces' pods may have secrets."""

from cluster.tools import MARKS, errors
from flows import pods

pytestmark = MARKS


def test_a_namespace_that_is_left_out_gets_no_secret(backend, kube, namespace):
    kube.call("PATCH", namespace, {"metadata": {"labels": {"no-secrets": "x"}}})
    try:
        run = backend.start(pods.reveal_file)
        assert "webhook.namespaceSelector leaves out" in run.failure().message
        assert errors(run) == [("USER", "FailedToBuildResource")]
    finally:
        kube.call("PATCH", namespace, {"metadata": {"labels": {"no-secrets": None}}})
