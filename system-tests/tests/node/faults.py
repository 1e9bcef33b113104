"""What the tests of a node's faults share."""

from cluster.tools import attempts
from harness import DOMAIN, PROJECT
from operating.monitoring import total


def in_doubt(cluster):
    return total(cluster.admin, "turboprop_admin_attempts_in_doubt_total")


def first_reason(run):
    return "".join(task.closure.reason for task in attempts(run)[:1])


def until_reason(run, text):
    run.until(lambda: text in first_reason(run), f"reason with '{text}'")


def until_retried(run):
    run.until(lambda: len(attempts(run)) == 2, "second attempt")


def log(cluster, run, attempt=0):
    [node] = run.nodes().values()
    id = {"project": PROJECT, "domain": DOMAIN, "name": run.name}
    which = {"node_id": node.id.node_id, "attempt": attempt}
    chunks = cluster.admin.api.call("ReadLog", id=id, attempt=which)
    return "".join(chunk.text for chunk in chunks)
