"""Each check of `make chaos` can fail. A clean history is spoilt in one way at a time."""

from math import inf

import pytest

from chaos import soak
from chaos.checker import check
from chaos.evidence import (
    Attempt,
    Entry,
    Evidence,
    Execution,
    Launch,
    Loss,
    Schedule,
    Signal,
    Silence,
    Transition,
)

FIRST, SECOND = Attempt("e", "n0", 0), Attempt("e", "n0", 1)


@pytest.fixture
def evidence():
    """One execution, whose task fails once as scripted and then succeeds."""
    steps = [
        ("execution", "RUNNING"),
        ("node", "RUNNING", "n0"),
        ("attempt", "FAILED", "n0", 0, "Flaky"),
        ("attempt", "SUCCEEDED", "n0", 1),
        ("node", "SUCCEEDED", "n0"),
        ("execution", "SUCCEEDED"),
    ]
    return Evidence(
        launches=[Launch("e", 2)],
        journal=[
            Entry(2.1, "start", FIRST),
            Entry(2.9, "stop", FIRST),
            Entry(3.1, "start", SECOND),
            Entry(3.9, "stop", SECOND),
        ],
        transitions={"e": [Transition(n, n, n, *s) for n, s in enumerate(steps, 1)]},
        executions={
            "e": Execution("SUCCEEDED", 2, sequences=(1, 2, 3, 4, 5, 6), created_at=1)
        },
        schedule=Schedule(7, began=0, ended=25, ticks=(7, 14, 21)),
        silences=[Silence("all to kafka", usual=1, resumed=41, slowest_health=11)],
        wanted=1,
    )


def shown(evidence, **fields):
    evidence.executions["e"] = evidence.executions["e"]._replace(**fields)


def told(evidence, number, **fields):
    steps = evidence.transitions["e"]
    steps[number - 1] = steps[number - 1]._replace(**fields)


def with_late_child(evidence):
    evidence.executions["child"] = Execution("ABORTED", parent="e", sequences=(1,))
    evidence.transitions["child"] = [Transition(1, 1, 7, "execution", "ABORTED")]


def without_faults(evidence):
    evidence.harsh = False
    told(evidence, 3, code="OutcomeUnknown")


def before_harsh_faults(evidence, **fields):
    evidence.spared = frozenset({"e"})
    told(evidence, 3, **fields)


def ticked(evidence, *ticks):
    evidence.schedule = evidence.schedule._replace(ticks=ticks)


def silenced(evidence, **fields):
    evidence.silences[0] = evidence.silences[0]._replace(**fields)


def failed(evidence, code):
    shown(evidence, phase="FAILED", code=code)
    told(evidence, 6, phase="FAILED")
    # Another execution keeps the share of unharmed ones out of it.
    evidence.launches += [Launch("fine", 1)] * 9
    evidence.executions["fine"] = Execution("SUCCEEDED", 1, sequences=(1,))
    evidence.transitions["fine"] = [Transition(1, 1, 1, "execution", "SUCCEEDED")]


def gate_timed_out(evidence, acknowledged_at):
    evidence.signals["e"] = Signal(acknowledged_at, deadline=5)
    failed(evidence, "TimeoutExpired")


def unconfirmed(evidence):
    told(evidence, 3, stop_unconfirmed=True)
    return evidence


def with_lost_launch(evidence, phase="ABORTED"):
    evidence.launches.append(Launch("lost", 1, acknowledged_at=4))
    evidence.transitions["lost~uid"] = [Transition(1, 1, 4, "execution", phase)]


def evicted_for_good(evidence):
    evidence.retried_errors = frozenset({"Evicted"})
    failed(evidence, "Evicted")


SPOILERS = [
    (1, "is lost", lambda e: e.launches.append(Launch("other", 1))),
    (1, "stuck in ABORTING", lambda e: shown(e, phase="ABORTING")),
    (1, "with 3, not 2", lambda e: shown(e, output=3)),
    (1, "is ABORTED", lambda e: shown(e, phase="ABORTED")),
    (1, "InternalError", lambda e: shown(e, phase="FAILED", code="InternalError")),
    (1, "failed with GatewayError", lambda e: told(e, 3, code="GatewayError")),
    (1, "failed with Evicted", lambda e: told(e, 3, code="Evicted")),
    (1, "is FAILED with Evicted", evicted_for_good),
    (1, "failed with OutcomeUnknown", without_faults),
    (1, "with ProcessLost", lambda e: before_harsh_faults(e, code="ProcessLost")),
    (1, "stop unconfirmed", lambda e: before_harsh_faults(e, stop_unconfirmed=True)),
    (1, "with TimeoutExpired", lambda e: gate_timed_out(e, acknowledged_at=4.9)),
    (1, "has 2 executions", lambda e: ticked(e, 7, 14, 14, 21)),
    (1, "too soon", lambda e: ticked(e, 7, 14, 15, 21)),
    (1, "tick after 0 has no", lambda e: ticked(e, 14, 21)),
    (1, "tick after 7 has no", lambda e: ticked(e, 7, 21)),
    (1, "tick after 14 has no", lambda e: ticked(e, 7, 14)),
    (2, "ran 2 times", lambda e: e.journal.append(Entry(3.5, "call", SECOND))),
    (2, "had not failed", lambda e: told(e, 3, phase="SUCCEEDED")),
    (2, "ran beside", lambda e: e.journal.append(Entry(3.5, "stop", FIRST))),
    (3, "leaves node n0 RUNNING", lambda e: told(e, 5, phase="RUNNING")),
    (3, "leaves attempt n0 QUEUED", lambda e: told(e, 4, phase="QUEUED")),
    (3, "the API shows", lambda e: shown(e, open_parts=("n0",))),
    (3, "outlived its parent", with_late_child),
    (3, "outlived its execution", lambda e: e.journal.pop()),
    (3, "still alive", lambda e: e.processes.append(SECOND)),
    (3, "the job of", lambda e: e.jobs.update({SECOND: 3.1})),
    (3, "not pursued: its job", lambda e: unconfirmed(e).jobs.update({FIRST: 2.1})),
    (3, "not pursued: its process", lambda e: unconfirmed(e).processes.append(FIRST)),
    (4, "transition 3 after 1", lambda e: e.transitions["e"].pop(1)),
    (4, "transition 6 after 0", lambda e: e.transitions["e"].reverse()),
    (4, "different transitions 2", lambda e: told(e, 3, sequence=2)),
    (4, "do not end so", lambda e: e.transitions["e"].pop()),
    (4, "do not end so", lambda e: e.transitions.clear()),
    (4, "a watcher gets others", lambda e: shown(e, sequences=(1, 6))),
    (4, "unknown to the API", lambda e: e.executions.clear()),
    (4, "different commands", lambda e: e.forked_commands.append(("e", "uid/1"))),
    (5, "only 1 of 2 executions were", lambda e: setattr(e, "wanted", 2)),
    (5, "only 0 of 1", lambda e: shown(e, phase="FAILED", code="OutcomeUnknown")),
    (5, "exited", lambda e: e.incidents.append("gateway-0 exited by itself")),
    (5, "resumed 43 s after", lambda e: silenced(e, resumed=43)),
    (5, "health took inf s", lambda e: silenced(e, slowest_health=inf)),
]

STATE, RECORDS = "StateLost", "RecordsLost"
# What a loss may do to an execution that was alive then, and which losses may.
EXCUSED = {
    "fails with StateLost": ({STATE}, lambda e: failed(e, STATE)),
    "fails with RecordsLost": ({RECORDS}, lambda e: failed(e, RECORDS)),
    "attempt with StateLost": ({STATE}, lambda e: told(e, 3, code=STATE)),
    "attempt with RecordsLost": ({RECORDS}, lambda e: told(e, 3, code=RECORDS)),
    "gap": ({STATE, RECORDS}, lambda e: e.transitions["e"].pop(4)),
    "no attempt's end": ({RECORDS}, lambda e: e.transitions["e"].pop(2)),
    "no outcome": ({RECORDS}, lambda e: e.transitions["e"].pop()),
    "void number": ({STATE}, lambda e: told(e, 3, sequence=2)),
    "imposed": ({STATE, RECORDS}, lambda e: told(e, 6, sequence=5, imposed=True)),
    "void command": ({STATE}, lambda e: e.forked_commands.append(("e", "uid/1"))),
    "launch gone": ({STATE}, with_lost_launch),
    "signal gone": ({STATE}, lambda e: gate_timed_out(e, acknowledged_at=4)),
    "handle gone": ({STATE}, lambda e: e.jobs.update({SECOND: 3.1})),
}
# What no loss may do.
INEXCUSABLE = {
    "ran 2 times": lambda e: e.journal.append(Entry(3.5, "call", SECOND)),
    "stuck in RUNNING": lambda e: shown(e, phase="RUNNING"),
    "with 3, not 2": lambda e: shown(e, output=3),
    "InternalError": lambda e: failed(e, "InternalError"),
    "had not failed": lambda e: told(e, 3, phase="SUCCEEDED"),
    "the API shows": lambda e: shown(e, open_parts=("n0",)),
    "still alive": lambda e: e.processes.append(SECOND),
    "not pursued": lambda e: unconfirmed(e).jobs.update({FIRST: -20}),
    "do not end so": lambda e: told(e, 6, phase="ABORTED"),
    "out of order": lambda e: shown(e, sequences=(2, 1)),
}


def test_a_clean_history_passes_with_repeats_too(evidence):
    assert check(evidence) == []
    steps = evidence.transitions["e"]
    steps[4:4] = steps[1:3]
    assert check(evidence) == []


@pytest.mark.parametrize(
    "guarantee, words, spoil", SPOILERS, ids=[s[1] for s in SPOILERS]
)
def test_each_check_can_fail(evidence, guarantee, words, spoil):
    spoil(evidence)
    assert any(v.guarantee == guarantee and words in v.what for v in check(evidence))


@pytest.mark.parametrize(
    "doubt", [{"code": "OutcomeUnknown"}, {"stop_unconfirmed": True}]
)
def test_a_job_may_be_left_running_only_if_the_record_says_so(evidence, doubt):
    del evidence.journal[1]
    assert {violation.guarantee for violation in check(evidence)} == {2, 3}
    told(evidence, 3, **doubt)
    assert check(evidence) == []


@pytest.mark.parametrize("code", [STATE, RECORDS])
@pytest.mark.parametrize("harm", EXCUSED)
def test_a_loss_excuses_only_its_own_harm_to_what_was_alive(evidence, harm, code):
    losses, spoil = EXCUSED[harm]
    spoil(evidence)
    evidence.losses = [Loss(code, began=3, ended=5)]
    assert (check(evidence) == []) == (code in losses)
    evidence.losses = [Loss(code, began=-9, ended=0.5)]
    assert check(evidence), "it was launched after the loss"
    evidence.losses = [Loss(code, began=200, ended=210, spared=frozenset({"e"}))]
    assert check(evidence), "it had ended before the loss"


@pytest.mark.parametrize("words", INEXCUSABLE)
def test_some_harm_is_excused_by_no_loss(evidence, words):
    evidence.losses = [Loss(STATE, 3, 5), Loss(RECORDS, 3, 5)]
    assert check(evidence) == []
    INEXCUSABLE[words](evidence)
    assert any(words in violation.what for violation in check(evidence))


def test_the_work_of_a_lost_launch_must_be_ended(evidence):
    evidence.losses = [Loss(STATE, 3, 5)]
    with_lost_launch(evidence, "RUNNING")
    (violation,) = check(evidence)
    assert "its cluster never ended it" in violation.what


@pytest.mark.parametrize("first_seen", [4, 5.5])
def test_a_child_is_as_old_as_its_first_transition(evidence, first_seen):
    evidence.losses = [Loss(STATE, 3, 5)]
    evidence.executions["child"] = Execution(
        "FAILED", code=STATE, parent="e", sequences=(99,), created_at=5.5
    )
    evidence.transitions["child"] = [
        Transition(1, 1, first_seen, "execution", "QUEUED"),
        Transition(99, 2, 5.5, "execution", "FAILED"),
    ]
    assert (check(evidence) == []) == (first_seen < 5)


@pytest.mark.parametrize("acknowledged_at", [5.1, inf])
def test_a_gate_may_time_out_if_its_signal_was_late(evidence, acknowledged_at):
    gate_timed_out(evidence, acknowledged_at)
    assert check(evidence) == []


def test_a_starved_machine_gets_longer_after_a_silence(evidence):
    silenced(evidence, usual=10, resumed=59, slowest_health=29)
    assert check(evidence) == []


def test_a_soak_allows_a_warm_up_and_a_spike_but_no_steady_rise():
    series = {
        ("admin-0", "threads"): [20, 30, 40, 50, 50, 50, 50, 90, 50],
        ("admin-0", "open files"): list(range(100, 190, 10)),
    }
    assert soak.grown(series) == ["admin-0: open files grew from 140 to 170"]


def test_a_lost_pod_may_run_beside_its_retry_only_in_doubt(evidence):
    evidence.retried_errors = frozenset({"NodeLost"})
    told(evidence, 3, code="NodeLost")
    assert check(evidence) == []
    evidence.journal.append(Entry(3.5, "stop", FIRST))
    assert [violation.guarantee for violation in check(evidence)] == [2]
    assert check(unconfirmed(evidence)) == []
