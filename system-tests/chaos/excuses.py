"""Which errors and irregularities the faults of a run excuse, and for which executions."""

from math import inf

from chaos.evidence import Evidence

STATE_LOST, RECORDS_LOST = "StateLost", "RecordsLost"
LOST = {STATE_LOST, RECORDS_LOST}
# Nobody knows whether such an attempt's work exists.
UNKNOWN = {"OutcomeUnknown", "AgentOutcomeUnknown"}
# The errors with which any harsh fault may end an attempt. Each names its cause.
COMMON = UNKNOWN | {"AgentUnavailable", "ProcessLost"}
# How long a gateway may take to commit a job's handle.
HANDLE_SECONDS = 10
# How long a cluster may take to end an execution that admin has lost.
ORPHAN_SECONDS = 120


class Excuses:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._first_seen: dict[str, float] = {}
        sightings = [(entry.attempt.execution, entry.at) for entry in evidence.journal]
        sightings += [(name, s[0].at) for name, s in evidence.transitions.items() if s]
        for name, at in sightings:
            self._first_seen[name] = min(at, self._first_seen.get(name, inf))

    def is_harsh_on(self, name: str) -> bool:
        return self._evidence.harsh and name not in self._evidence.spared

    def errors(self, name: str) -> set[str]:
        return (COMMON if self.is_harsh_on(name) else set()) | self.losses(name)

    def losses(self, name: str) -> set[str]:
        """The codes of the losses during which this execution was alive."""
        losses = self._evidence.losses
        seen = self._first_seen.get(name, inf)
        if execution := self._evidence.executions.get(name):
            # A child whose row admin lost and wrote again is older than that row.
            began = (
                min(execution.created_at, seen)
                if execution.parent
                else execution.created_at
            )
            return {
                loss.code
                for loss in losses
                if began <= loss.ended and name not in loss.spared
            }
        return {
            loss.code
            for loss in losses
            if loss.began - ORPHAN_SECONDS <= seen <= loss.ended
        }

    def may_have_lost_handle(self, job_began: float) -> bool:
        """A job whose handle was in the lost commits cannot be found again."""
        return self.may_be_forgotten(job_began, HANDLE_SECONDS)

    def may_be_forgotten(self, at: float, unrecorded: float = 0) -> bool:
        """Whether a promotion can have lost the commit of what happened at that time."""
        return any(
            loss.code == STATE_LOST and loss.began - unrecorded <= at <= loss.ended
            for loss in self._evidence.losses
        )
