"""Mail and webhooks, from flytekit's notifications to real receivers."""

import re
import subprocess
import sys

from flyteidl.admin.execution_pb2 import ExecutionCreateRequest
from flyteidl.core.literals_pb2 import LiteralMap
from flytekit import Email, LaunchPlan, Options, PagerDuty, Slack
from flytekit import WorkflowExecutionPhase as Phase
from google.protobuf.json_format import ParseDict
from standardwebhooks import Webhook

from feed.receivers import SECRET
from flows import queueing
from harness import DOMAIN, PROJECT, Run
from rig import eventually, turboprop
from rig.docs import examples
from workflows import agent_tasks

SUM = {"a": 1, "b": 2, "c": 3}


def launch(client, entity, inputs, notification):
    """By gRPC, because flytekit drops the notifications of a single launch."""
    literals = {k: {"scalar": {"primitive": {"integer": v}}} for k, v in inputs.items()}
    request = ExecutionCreateRequest(
        project=PROJECT,
        domain=DOMAIN,
        spec={
            "launch_plan": client.fetch(entity).id.to_flyte_idl(),
            "notifications": {"notifications": [notification.to_flyte_idl()]},
        },
        inputs=ParseDict({"literals": literals}, LiteralMap()),
    )
    return Run(client, client.admin.CreateExecution(request).id.name, entity)


def succeed(client, *recipients):
    wish = Email([Phase.SUCCEEDED], list(recipients))
    run = launch(client, agent_tasks.sum_of_three, SUM, wish)
    assert run.wait() == "SUCCEEDED"
    return run


def count(sandbox, name, receiver=None):
    tags = re.escape(f'receiver="{receiver}"') if receiver else ""
    series = rf"^turboprop_admin_notifications_{name}_total\S*{tags}\S* (\S+)$"
    return float(re.search(series, sandbox.get("/q/metrics")[1], re.MULTILINE)[1])


def test_launch_plan_mails_each_recipient_of_the_outcome_once(loud, client, mail):
    plan = LaunchPlan.get_or_create(
        agent_tasks.sum_of_three,
        "feed.announced",
        notifications=[
            Email([Phase.FAILED], ["sad@example.com"]),
            Email([Phase.SUCCEEDED], ["ada@example.com"]),
            Slack([Phase.SUCCEEDED], ["chat@example.com", "Ada@example.com"]),
            PagerDuty([Phase.SUCCEEDED, Phase.FAILED], ["pager@example.com"]),
        ],
    )
    silent = client.launch(plan, SUM, options=Options(disable_notifications=True))
    assert silent.wait() == "SUCCEEDED"
    run = client.launch(plan, SUM)

    for name in ("ada", "chat", "pager"):
        (sent,) = eventually(lambda n=name: mail.to(f"{n}@example.com"), "a mail")
        assert sent["Subject"] == f"{run.name} has succeeded."
        assert sent["From"] == "Turboprop <turboprop@example.com>"
        assert sent.get_content_type() == "text/html"
        assert sent.get_content().strip() == (
            f'<a href="http://{loud.endpoint}/console/projects/flytesnacks/domains/'
            f'development/executions/{run.name}">feed.announced</a>'
        )
    assert not {"sad@example.com", "Ada@example.com"} & set(mail.offers)


def test_users_text_becomes_no_header_and_no_markup(client, mail):
    wish = Email([Phase.ABORTED], ["text@example.com"])
    run = launch(client, queueing.gated, {}, wish)
    run.terminate("größe\r\nBcc: x@example.com\n.\n<b>{{ name }}</b> $1")

    (sent,) = eventually(lambda: mail.to("text@example.com"), "a mail")
    assert sent["Bcc"] is None
    assert sent["Subject"].endswith("größe Bcc: x@example.com . <b>{{ name }}</b> $1")
    assert sent.get_content().splitlines()[-2:] == [
        ".",
        "&lt;b&gt;{{ name }}&lt;/b&gt; $1",
    ]


def test_one_bad_recipient_costs_the_others_nothing(loud, client, mail):
    refused = ["eve@example.org", "a@example.com>\r\nDATA", "webhook:unknown"]
    succeed(client, *refused, "nobody@example.com", "busy@example.com")

    eventually(lambda: mail.to("busy@example.com"), "the second attempt")
    eventually(lambda: count(loud, "dropped", "smtp") == 1, "admin to give up")
    assert mail.offers["nobody@example.com"] == 1
    assert "eve@example.org" not in mail.offers
    assert count(loud, "refused") == len(refused)


def test_webhook_hears_of_the_phases_that_the_operator_chose(client, hooks, journal):
    fine = succeed(client, "webhook:named")
    run = client.start(agent_tasks.one_step, journal=journal.path, script="fail")

    ((headers, body),) = eventually(lambda: hooks.about(run, "/failures"), "a post")
    event = Webhook(SECRET).verify(body, headers)
    assert event["type"] == "execution.failed"
    assert event["data"]["error"]["message"] == run.failure().message
    assert event["data"]["workflow"]["name"] == agent_tasks.one_step.name
    eventually(lambda: hooks.about(fine, "/named"), "the named webhook's post")
    assert not hooks.about(fine, "/failures")
    assert not hooks.about(run, "/named")
    assert not hooks.posts["/elsewhere"]


def test_dead_receivers_delay_nothing_else(loud, client, hooks):
    hooks.statuses["/gone"] = 410
    everyone = ["webhook:hangs", "webhook:gone", "webhook:named"]
    runs = [succeed(client, *everyone) for _ in range(10)]

    eventually(lambda: all(hooks.about(run, "/named") for run in runs), "every post")
    eventually(lambda: count(loud, "dropped", "webhook:gone") == 10, "admin to give up")
    eventually(lambda: len(hooks.posts["/hangs"]) == 8, "the lane to fill")
    assert count(loud, "failures", "webhook:hangs") == 0, "they are hanging still"


def test_retries_outlive_a_restart(loud, client, hooks):
    hooks.statuses["/flaky"] = 307
    run = succeed(client, "webhook:flaky")
    eventually(lambda: count(loud, "failures", "webhook:flaky") >= 2, "two attempts")
    loud.stop()
    failed = len(hooks.about(run, "/flaky"))
    hooks.statuses["/flaky"] = 200
    loud.start()

    eventually(lambda: count(loud, "delivered", "webhook:flaky") == 1, "the delivery")
    posts = hooks.about(run, "/flaky")
    assert len(posts) == failed + 1
    assert len({(headers["webhook-id"], body) for headers, body in posts}) == 1
    assert not hooks.posts["/elsewhere"], "redirects are not followed"


def test_the_manuals_settings_and_launch_plan_are_valid(tmp_path):
    pages = ("docs/using/notifications.md", "docs/using/events.md")
    file = tmp_path / "settings.yaml"
    file.write_text("---\n".join(e.code for p in pages for e in examples(p, "yaml")))
    checked = turboprop("check-config", file)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    for example in examples("docs/using/notifications.md", "python"):
        file = tmp_path / "plan.py"
        file.write_text(example.code)
        subprocess.run([sys.executable, file], check=True, timeout=120)
