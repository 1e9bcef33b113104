"""The alert rules and the dashboard's queries, as Prometheus's own tool sees them."""

import subprocess

import pytest
import yaml

from operating.monitoring import ALERTS, QUERIES, RULES
from rig.package import ROOT

NOT_INSTALLABLE = 3
LAG = 'turboprop_consumer_lag_records{service="gateway", topic="t"}'
CALLS = 'turboprop_agent_calls_seconds_count{agent="a", method="GetTask", status="%s"}'
DOWN = 'turboprop_admin_cluster_state{cluster="c", state="down"}'
UNREACHABLE = 'turboprop_agent_state{agent="a", state="unreachable"}'
OUTBOX = 'turboprop_outbox_age_seconds{service="admin"}'
FAULTS = 'turboprop_runtime_faults_total{service="gateway"}'

# An hour of a busy installation that is well, in promtool's notation.
WELL = {
    "turboprop_admin_queue_executions": "500x60",
    "turboprop_admin_queue_overdue": "0x60",
    "turboprop_gateway_slots_limit": "8x60",
    "turboprop_gateway_slots_used": "8x60",
    "turboprop_gateway_slots_waiting": "9x20 0 9x20 0 9x16",
    "turboprop_runtime_set_aside_total": "3x60",
    "turboprop_admin_transitions_set_aside_total": "3x60",
    DOWN: "0x30 1 0x29",
    UNREACHABLE: "0x30 1 0x29",
    LAG: "200x30 50000 200x29",
    OUTBOX: "0.5x60",
    FAULTS: "1x60",
    CALLS % "OK": "0+100x60",
    CALLS % "INTERNAL": "0+1x60",
}
TROUBLES = [
    (None, {}),
    ("AdminAbsent", {"turboprop_admin_queue_executions": "0x5"}),
    ("ClusterDown", {DOWN: "1x60"}),
    ("BackingUnreachable", {LAG: "NaN " * 61}),
    ("ConsumerLag", {LAG: "0+1000x60"}),
    ("OutboxStuck", {OUTBOX: "0+60x60"}),
    ("QueueOverdue", {"turboprop_admin_queue_overdue": "1x60"}),
    ("SlotsExhausted", {"turboprop_gateway_slots_waiting": "9x60"}),
    ("AgentUnreachable", {UNREACHABLE: "1x60"}),
    ("AgentCallsFailing", {CALLS % "INTERNAL": "0+50x60"}),
    ("RecordsSetAside", {"turboprop_runtime_set_aside_total": "0x50 1x9"}),
    ("RecordsSetAside", {"turboprop_admin_transitions_set_aside_total": "0x50 1x9"}),
    ("RecordsLost", {'turboprop_consumer_losses_total{service="admin"}': "2x60"}),
    ("TransitionsLost", {"turboprop_admin_transitions_gaps_total": "0x50 1x9"}),
    ("TransitionsLost", {"turboprop_admin_transitions_unknown_total": "0x50 1x9"}),
    ("CommitsLost", {"turboprop_runtime_lost_commits_total": "1x60"}),
    ("ExecutionsStalled", {"turboprop_runtime_stalled": "1x60"}),
    ("AttemptsInDoubt", {"turboprop_admin_attempts_in_doubt_total": "0x50 1x9"}),
    ("DecisionFaults", {FAULTS: "0x50 1x9"}),
]


@pytest.fixture(scope="module")
def promtool(tmp_path_factory):
    script = ROOT / "system-tests" / "rig" / "install-promtool"
    found = subprocess.run([script], capture_output=True, text=True, check=False)
    if found.returncode == NOT_INSTALLABLE:
        pytest.skip(found.stderr.strip())
    assert found.returncode == 0, found.stderr

    def run(verb, document):
        file = tmp_path_factory.mktemp("promtool") / "input.yaml"
        file.write_text(yaml.safe_dump(document))
        command = [found.stdout.strip(), verb, "rules", file]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


def test_rules_and_queries_are_valid(promtool):
    queries = [{"record": f"q{i}", "expr": query} for i, query in enumerate(QUERIES)]
    promtool("check", {"groups": [{"name": "all", "rules": RULES + queries}]})


@pytest.mark.parametrize("alert, series", TROUBLES)
def test_trouble_fires_its_alert_and_no_other(promtool, alert, series):
    fired = (
        [{"labels": f'{{alertname="Turboprop{alert}"}}', "value": 1}] if alert else []
    )
    check = {
        "expr": 'max by (alertname) (max_over_time(ALERTS{alertstate="firing"}[1h]))',
        "eval_time": "59m",
        "exp_samples": fired,
    }
    test = {
        "interval": "1m",
        "input_series": [
            {"series": name, "values": values.strip()}
            for name, values in (WELL | series).items()
        ],
        "promql_expr_test": [check],
    }
    promtool("test", {"rule_files": [str(ALERTS)], "tests": [test]})


@pytest.mark.parametrize("alert", [rule["alert"] for rule in RULES])
def test_alert_is_tested_and_explained(alert):
    assert alert.removeprefix("Turboprop") in dict(TROUBLES)
    assert f"| `{alert}` |" in (ROOT / "docs/operating/monitoring.md").read_text()
