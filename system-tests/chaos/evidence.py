"""What a run leaves for the checker, as plain values from four independent witnesses."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple


class Launch(NamedTuple):
    """An execution that admin acknowledged to the load."""

    name: str
    # The output or error code of a fault-free run. None if only an abort ends it.
    expected: int | str | None
    terminated: bool = False
    acknowledged_at: float = 0


class Signal(NamedTuple):
    """The signal for a gate that has a timeout."""

    acknowledged_at: float
    deadline: float


class Attempt(NamedTuple):
    execution: str
    # A map's element is written as `node@index`.
    node: str
    number: int


class Entry(NamedTuple):
    """A line of the journal that the agent and the process tasks keep."""

    at: float
    event: Literal["call", "start", "stop"] | str
    attempt: Attempt


class Transition(NamedTuple):
    """A record of the topic. `node` is empty for the execution, and `attempt` for a node."""

    sequence: int
    digest: int
    at: float
    kind: Literal["execution", "node", "attempt", "request"]
    phase: str = ""
    node: str = ""
    attempt: int = 0
    code: str = ""
    stop_unconfirmed: bool = False
    imposed: bool = False
    restated: bool = False


class Execution(NamedTuple):
    """What the API says."""

    phase: str
    output: int | None = None
    code: str = ""
    message: str = ""
    parent: str = ""
    # The numbers of the transitions that a watcher gets.
    sequences: tuple[int, ...] = ()
    open_parts: tuple[str, ...] = ()
    created_at: float = 0


class Loss(NamedTuple):
    """PostgreSQL or Kafka lost what it had acknowledged."""

    # The error with which that may end work.
    code: Literal["StateLost", "RecordsLost"]
    began: float
    # When new executions ran on every partition again.
    ended: float
    # The executions that had ended before it began.
    spared: frozenset[str] = frozenset()


class Silence(NamedTuple):
    """Connections went silent. All three figures are seconds."""

    what: str
    # What probes took just before, and from the silence's start.
    usual: float
    resumed: float
    slowest_health: float


class Schedule(NamedTuple):
    interval: float
    # It was active for at least this span.
    began: float
    ended: float
    # The nominal time of each of its executions.
    ticks: tuple[float, ...] = ()


@dataclass
class Evidence:
    """An execution that admin does not have under its uid is called `name~uid`."""

    launches: list[Launch] = field(default_factory=list)
    journal: list[Entry] = field(default_factory=list)
    # By execution, in the topic's order, with repeats.
    transitions: dict[str, list[Transition]] = field(default_factory=dict)
    executions: dict[str, Execution] = field(default_factory=dict)
    # The attempts whose processes are alive at the end.
    processes: list[Attempt] = field(default_factory=list)
    # The jobs that go on at the end although a gateway had their handles, and their starts.
    jobs: dict[Attempt, float] = field(default_factory=dict)
    # The executions, and ids, under which `task-commands` has two different records.
    forked_commands: list[tuple[str, str]] = field(default_factory=list)
    # By execution. A gate whose signal was refused, or never sent, has infinite times.
    signals: dict[str, Signal] = field(default_factory=dict)
    schedule: Schedule | None = None
    losses: list[Loss] = field(default_factory=list)
    silences: list[Silence] = field(default_factory=list)
    # Calls that got a wrong status, replicas that exited, and waits that were given up.
    incidents: list[str] = field(default_factory=list)
    # Whether any fault could excuse an attempt's failure.
    harsh: bool = True
    # The executions that had ended before the first such fault.
    spared: frozenset[str] = frozenset()
    # Further errors with which a fault may end an attempt, but never its execution.
    retried_errors: frozenset[str] = frozenset()
    # The fewest executions that count as progress.
    wanted: int = 0
