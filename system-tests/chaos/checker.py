"""Holds a run's evidence against docs/reference/guarantees.md. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from math import inf
from typing import NamedTuple

from chaos.evidence import Attempt, Entry, Evidence, Execution, Launch, Transition
from chaos.excuses import (
    RECORDS_LOST,
    STATE_LOST,
    UNKNOWN,
    Excuses,
)

FINAL = {"SUCCEEDED", "FAILED", "ABORTED", "TIMED_OUT", "SKIPPED", "RECOVERED"}
# The errors that the workflows bring on themselves.
SCRIPTED = {"Broken", "Flaky", "TimeoutExpired"}
LEAST_UNHARMED = 0.9
# Seconds after a silence begins. The probes come on top: they run behind the backlog.
RESUMES_WITHIN, BACKLOG_SECONDS = 30, 10
HEALTH_WITHIN = 10

Endings = dict[Attempt, Transition]


class Violation(NamedTuple):
    guarantee: int
    what: str


def check(evidence: Evidence) -> list[Violation]:
    endings, excuses = attempt_endings(evidence), Excuses(evidence)
    checks = [
        (1, _outcomes(evidence, excuses)),
        (1, _attempt_errors(evidence, endings, excuses)),
        (1, _ticks(evidence)),
        (2, _repeats(evidence, endings, excuses)),
        (3, _left_open(evidence, excuses)),
        (3, _ended_late(evidence, endings, excuses)),
        (3, _left_running(evidence, endings, excuses)),
        (4, _order(evidence, excuses)),
        (5, _progress(evidence, excuses)),
        (5, _silences(evidence)),
    ]
    return [Violation(n, what) for n, found in checks for what in found]


def attempt_endings(evidence: Evidence) -> Endings:
    """A restated one may have less detail, so it counts only if the original is lost."""
    return {
        Attempt(name, step.node, step.attempt): step
        for name, steps in evidence.transitions.items()
        for step in sorted(steps, key=lambda step: not step.restated)
        if step.kind == "attempt" and step.phase in FINAL
    }


def is_unharmed(launch: Launch, evidence: Evidence) -> bool:
    execution = evidence.executions.get(launch.name)
    if execution is None:
        return False
    if execution.phase == "ABORTED":
        return launch.terminated
    if execution.phase == "FAILED":
        signal = evidence.signals.get(launch.name)
        if signal and signal.acknowledged_at >= signal.deadline:
            return execution.code == "TimeoutExpired"
        return execution.code == launch.expected
    return execution.phase == "SUCCEEDED" and execution.output == launch.expected


def _names_one_of(codes: set[str], execution: Execution) -> bool:
    said = f"{execution.code} {execution.message}"
    return execution.phase == "FAILED" and any(code in said for code in codes)


def _may_go_on(attempt: Attempt, endings: Endings, excuses: Excuses) -> bool:
    """Whether users are told that this attempt's work may go on, or a loss hides that."""
    if ending := endings.get(attempt):
        return ending.stop_unconfirmed or ending.code in UNKNOWN | {STATE_LOST}
    return bool(excuses.losses(attempt.execution))


def _outcomes_of(steps: list[Transition]) -> list[Transition]:
    return [step for step in steps if step.kind == "execution" and step.phase in FINAL]


def _outcomes(evidence: Evidence, excuses: Excuses) -> Iterator[str]:
    for name, execution in evidence.executions.items():
        if execution.phase not in FINAL:
            yield f"{name} is stuck in {execution.phase}"
    for launch in evidence.launches:
        found = evidence.executions.get(launch.name)
        if found is None:
            if not excuses.may_be_forgotten(launch.acknowledged_at):
                yield f"{launch.name} was acknowledged and is lost"
        elif found.phase in FINAL and not is_unharmed(launch, evidence):
            errors = excuses.errors(launch.name)
            signal = evidence.signals.get(launch.name)
            if signal and excuses.may_be_forgotten(signal.acknowledged_at):
                errors.add("TimeoutExpired")
            if not _names_one_of(errors, found):
                said = f"{found.code} {found.message}"
                result = found.output if found.phase == "SUCCEEDED" else said
                yield f"{launch.name} is {found.phase} with {result}, not {launch.expected}"


def _attempt_errors(
    evidence: Evidence, endings: Endings, excuses: Excuses
) -> Iterator[str]:
    for attempt, ending in endings.items():
        name = attempt.execution
        allowed = SCRIPTED | excuses.errors(name) | evidence.retried_errors
        if ending.phase == "FAILED" and ending.code not in allowed:
            yield f"{attempt} failed with {ending.code}"
        elif ending.stop_unconfirmed and not excuses.is_harsh_on(name):
            yield f"{attempt} ended with its stop unconfirmed"


def _ticks(evidence: Evidence) -> Iterator[str]:
    if (schedule := evidence.schedule) is None:
        return
    for tick, count in Counter(schedule.ticks).items():
        if count > 1:
            yield f"the tick at {tick:.0f} has {count} executions"
    ticks = sorted(set(schedule.ticks))
    for earlier, later in pairwise(ticks):
        if later - earlier < schedule.interval - 0.5:
            yield f"the schedule ticked too soon, at {later:.0f}"
    for earlier, later in pairwise([schedule.began, *ticks, schedule.ended]):
        if later - earlier > schedule.interval + 1:
            yield f"the tick after {earlier:.0f} has no execution"


def _stops(journal: list[Entry]) -> dict[Attempt, float]:
    return {entry.attempt: entry.at for entry in journal if entry.event == "stop"}


def _repeats(evidence: Evidence, endings: Endings, excuses: Excuses) -> Iterator[str]:
    starts = [entry for entry in evidence.journal if entry.event != "stop"]
    for attempt, count in Counter(entry.attempt for entry in starts).items():
        if count > 1:
            yield f"{attempt} ran {count} times"
    stops = _stops(evidence.journal)
    by_node: dict[tuple[str, str], dict[int, Entry]] = defaultdict(dict)
    for entry in starts:
        by_node[entry.attempt[:2]][entry.attempt.number] = entry
    for (name, _), tries in by_node.items():
        for earlier, later in pairwise(tries[number] for number in sorted(tries)):
            ending = endings.get(earlier.attempt)
            if ending is None and RECORDS_LOST in excuses.losses(name):
                continue
            if ending is None or ending.phase == "SUCCEEDED":
                yield f"{later.attempt} ran although the attempt before had not failed"
            elif (
                earlier.event == "start"
                and stops.get(earlier.attempt, inf) > later.at
                and not _may_go_on(earlier.attempt, endings, excuses)
            ):
                yield f"{later.attempt} ran beside the attempt before"


def _left_open(evidence: Evidence, excuses: Excuses) -> Iterator[str]:
    for name, steps in evidence.transitions.items():
        if _outcomes_of(steps) and not excuses.losses(name):
            latest = {
                (step.kind, step.node, step.attempt): step.phase
                for step in sorted(steps)
                if step.kind in ("node", "attempt")
            }
            for (kind, node, _), phase in latest.items():
                if phase not in FINAL:
                    yield f"{name} has ended, and the topic leaves {kind} {node} {phase}"
    for name, execution in evidence.executions.items():
        if execution.phase in FINAL and execution.open_parts:
            yield f"{name} has ended, and the API shows {execution.open_parts} open"


def _ended_late(
    evidence: Evidence, endings: Endings, excuses: Excuses
) -> Iterator[str]:
    """What a loss has ended or erased cannot wait for its work. `_left_running` covers that."""
    ended_at = {
        name: step.at
        for name, steps in evidence.transitions.items()
        if (execution := evidence.executions.get(name))
        and not _names_one_of(excuses.losses(name), execution)
        for step in _outcomes_of(steps)
    }
    for name, execution in evidence.executions.items():
        unknown = -inf if excuses.losses(name) else inf
        if ended_at.get(name, unknown) > ended_at.get(execution.parent, inf):
            yield f"{name} outlived its parent {execution.parent}"
    stops = _stops(evidence.journal)
    for entry in evidence.journal:
        attempt = entry.attempt
        if (
            entry.event == "start"
            and stops.get(attempt, inf) > ended_at.get(attempt.execution, inf)
            and not _may_go_on(attempt, endings, excuses)
        ):
            yield f"the work of {attempt} outlived its execution"


def _left_running(
    evidence: Evidence, endings: Endings, excuses: Excuses
) -> Iterator[str]:
    work = [("process", attempt) for attempt in evidence.processes]
    work += [
        ("job", attempt)
        for attempt, began in evidence.jobs.items()
        if not excuses.may_have_lost_handle(began)
    ]
    for kind, attempt in work:
        ending = endings.get(attempt)
        execution = evidence.executions.get(attempt.execution)
        if kind == "job" and ending and ending.code in UNKNOWN:
            continue
        if ending and ending.stop_unconfirmed:
            yield f"the unconfirmed stop of {attempt} was not pursued: its {kind} goes on"
        elif execution is None or execution.phase in FINAL:
            yield f"the {kind} of {attempt} is still alive"


def _order(evidence: Evidence, excuses: Excuses) -> Iterator[str]:
    for name in evidence.transitions.keys() | evidence.executions.keys():
        steps, execution = (
            evidence.transitions.get(name, []),
            evidence.executions.get(name),
        )
        losses = excuses.losses(name)
        if execution is None and STATE_LOST not in losses:
            yield f"{name} is on the topic and unknown to the API"
        elif losses:
            yield from _feed_with_losses(name, steps, execution, losses)
        elif execution:
            yield from _whole_feed(name, steps, execution)
    for name, id in evidence.forked_commands:
        if STATE_LOST not in excuses.losses(name):
            yield f"two different commands have the id {id}"


def _whole_feed(
    name: str, steps: list[Transition], execution: Execution
) -> Iterator[str]:
    seen: list[Transition] = []
    for step in steps:
        if step.sequence == len(seen) + 1:
            seen.append(step)
        elif not 0 < step.sequence <= len(seen):
            yield f"{name} has transition {step.sequence} after {len(seen)}"
            return
        elif step.digest != seen[step.sequence - 1].digest:
            yield f"{name} has two different transitions {step.sequence}"
            return
    outcomes = _outcomes_of(seen)
    if execution.phase in FINAL:
        if outcomes != seen[-1:] or [s.phase for s in outcomes] != [execution.phase]:
            yield f"{name} is {execution.phase}, but its transitions do not end so"
        elif execution.sequences != tuple(step.sequence for step in seen):
            yield f"{name} has {len(seen)} transitions, and a watcher gets others"


def _feed_with_losses(
    name: str, steps: list[Transition], execution: Execution | None, losses: set[str]
) -> Iterator[str]:
    """Either loss leaves gaps. Only PostgreSQL's voids numbers, and only Kafka's an outcome."""
    if STATE_LOST not in losses:
        digests: dict[int, int] = {}
        for step in (step for step in steps if not step.imposed):
            if digests.setdefault(step.sequence, step.digest) != step.digest:
                yield f"{name} has two different transitions {step.sequence}"
    phases = {step.phase for step in _outcomes_of(steps)}
    if execution is None:
        if not phases and RECORDS_LOST not in losses:
            yield f"the launch of {name} was lost, and its cluster never ended it"
    elif execution.phase in FINAL:
        if execution.phase not in phases and (phases or RECORDS_LOST not in losses):
            yield f"{name} is {execution.phase}, but its transitions do not end so"
        if any(a >= b for a, b in pairwise(execution.sequences)):
            yield f"a watcher gets the transitions of {name} out of order"


def _progress(evidence: Evidence, excuses: Excuses) -> Iterator[str]:
    yield from evidence.incidents
    if len(evidence.launches) < evidence.wanted:
        yield f"only {len(evidence.launches)} of {evidence.wanted} executions were accepted"
    counted = [
        launch
        for launch in evidence.launches
        if (found := evidence.executions.get(launch.name))
        and not _names_one_of(excuses.losses(launch.name), found)
    ]
    unharmed = sum(is_unharmed(launch, evidence) for launch in counted)
    if unharmed < LEAST_UNHARMED * len(counted):
        yield f"only {unharmed} of {len(counted)} executions ended as without faults"


def _silences(evidence: Evidence) -> Iterator[str]:
    """A starved machine shows in the probes' usual time, which is allowed twice over."""
    for what, usual, resumed, health in evidence.silences:
        if resumed > RESUMES_WITHIN + BACKLOG_SECONDS + 2 * usual:
            yield f"work resumed {resumed:.0f} s after the silence of {what}"
        if health > HEALTH_WITHIN + 2 * usual:
            yield f"health took {health:.0f} s to answer in the silence of {what}"
