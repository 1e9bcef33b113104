"""One run: load and faults until it has enough of both, then calm, then the verdict."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, field

from chaos import checker, excuses, witnesses
from chaos.client import Client
from chaos.evidence import Evidence, Schedule
from chaos.faults import Faults
from chaos.injector import Injector, Scene, deal
from chaos.load import BACKLOG, Load, ended, unfinished
from chaos.losses import Losses
from chaos.stack import Stack, StoreKind
from chaos.stalls import Stalls
from chaos.stores import Bucket
from chaos.topics import Archive
from chaos.upgrade import Upgrade
from chaos.workflows import BY_NAME, FLOWS, TICK_SECONDS, Flow
from rig import eventually
from rig.processes import PATIENCE

LOSSES = ["promote_standby", "truncate_topics", "expire_records", "delete_topics"]
# The lanes run side by side. Each is a deck that is dealt out, shuffled and dealt again.
LANES = {
    "process": {
        "kill": 3,
        "pause": 3,
        "isolate": 2,
        "restart": 1,
        "join_and_leave": 1,
        "rewind": 1,
        "restart_kafka": 1,
        "restart_postgres": 1,
        "silence_postgres": 1,
        "silence_kafka": 1,
        "silence_store": 1,
        "lose_postgres": 1,
        **dict.fromkeys(LOSSES, 1),
    },
    "path": {
        "cut": 2,
        "slow": 2,
        "lose_commit_answer": 3,
        "lose_kafka_answer": 1,
        "lose_create_answer": 1,
        "flap_agent": 1,
        "blobs_away": 1,
        "blobs_full": 1,
        "garbage": 1,
    },
    "execution": {"refuse_object": 1, "agent_away": 1},
}
KINDS = ["upgrade", *(kind for deck in LANES.values() for kind in deck)]
# These may fail no attempt.
GENTLE = {"upgrade", "restart", "join_and_leave", "garbage"}
_NEEDS_STORE = {"refuse_object": "s3", "silence_store": "s3", "blobs_full": "folder"}
# Reconciling takes about this long, so a run's last seconds bring no further loss.
_RECONCILE_SECONDS = 150
_NEXT_TICK = "select extract(epoch from next_tick)::float from admin.schedules"


def kinds_for(store: StoreKind) -> list[str]:
    return [kind for kind in KINDS if _NEEDS_STORE.get(kind, store) == store]


class _Injectors(Upgrade, Faults, Stalls, Losses):
    pass


@dataclass(frozen=True)
class Mode:
    """Which faults and which load a run draws from."""

    lanes: Mapping[str, dict[str, int]]
    injectors: type[Injector]
    # If empty, all of `FLOWS` that suit the store.
    flows: Sequence[Flow] = ()
    most_unfinished: int = BACKLOG
    retried_errors: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Plan:
    """The run goes on until it has all three minimums, and each of `kinds` once."""

    seed: int
    seconds: float = 0
    executions: int = 0
    faults: int = 0
    kinds: Collection[str] = ()
    rate: float = 3.5
    # The mean pause between two faults of one lane.
    calm: float = 3
    mode: Mode = field(default_factory=lambda: Mode(LANES, _Injectors))


@dataclass
class Result:
    plan: Plan
    evidence: Evidence
    seconds: float = 0
    faults: Counter[str] = field(default_factory=Counter)
    violations: list[checker.Violation] = field(default_factory=list)

    def report(self) -> str:
        evidence = self.evidence
        endings = checker.attempt_endings(evidence).values()
        steps = evidence.transitions.values()
        distinct = sum(len({step.sequence for step in each}) for each in steps)
        harmed = sum(
            not checker.is_unharmed(launch, evidence) for launch in evidence.launches
        )
        codes = excuses.COMMON | excuses.LOST | evidence.retried_errors
        excused = Counter(e.code for e in endings if e.code in codes)
        excused["stop unconfirmed"] = sum(e.stop_unconfirmed for e in endings)
        phases = Counter(e.phase for e in evidence.executions.values())
        size = f"{len(evidence.launches)} executions, {self.faults.total()} faults"
        lines = [
            f"seed {self.plan.seed}: {self.seconds:.0f} s, {size}",
            f"  violations: {len(self.violations)}",
            f"  faults: {_counts(self.faults)}",
            f"  outcomes, with children: {_counts(phases)}; {harmed} changed by a fault",
            f"  attempts: {len(endings)}; ended by a fault: {_counts(excused)}",
            f"  transitions: {distinct}, and {sum(map(len, steps)) - distinct} repeats",
        ]
        lines += _particulars(evidence)
        for number, count in Counter(v.guarantee for v in self.violations).items():
            lines.append(f"  GUARANTEE {number} IS VIOLATED {count} times:")
            own = [v.what for v in self.violations if v.guarantee == number]
            lines += [f"    {what[:300]}" for what in own[:8]]
        return "\n".join(lines)


def _particulars(evidence: Evidence) -> list[str]:
    signals, executions = evidence.signals.values(), evidence.executions
    in_time = sum(signal.acknowledged_at < signal.deadline for signal in signals)
    ticks = len(evidence.schedule.ticks) if evidence.schedule else 0
    lines = [f"  ticks: {ticks}; gates signalled in time: {in_time} of {len(signals)}"]
    if evidence.losses:
        losses = excuses.Excuses(evidence).losses
        alive = sum(bool(losses(name)) for name in executions)
        failed = Counter(e.code for e in executions.values() if e.code in excuses.LOST)
        gone = sum(launch.name not in executions for launch in evidence.launches)
        lines.append(
            f"  alive during a loss: {alive}; failed: {_counts(failed)}; launches gone: {gone}"
        )
    if silences := evidence.silences:
        resumed = max(silence.resumed for silence in silences)
        health = max(silence.slowest_health for silence in silences)
        lines.append(
            f"  in silences, slowest probe: {resumed:.1f} s; health: {health:.1f} s"
        )
    return lines


def _counts(counter: Counter[str]) -> str:
    return ", ".join(f"{n} {name}" for name, n in (+counter).most_common()) or "none"


def run(
    stack: Stack, plan: Plan, each_second: Callable[[], None] | None = None
) -> Result:
    """For an upgrade, `stack` must have been started on the last release."""
    evidence = Evidence(harsh=not GENTLE.issuperset(plan.kinds))
    evidence.wanted = plan.executions
    evidence.retried_errors = plan.mode.retried_errors
    result = Result(plan, evidence)
    archive = Archive(stack)
    with closing(Client(stack)) as client:
        client.register()
        client.switch_schedule("ACTIVE")
        ((first_tick,),) = stack.sql(_NEXT_TICK)
        with closing(
            Load(stack, client, plan.seed, plan.rate, plan.mode.most_unfinished)
        ) as load:
            _disturb(Scene(stack, client, load, archive, evidence), result, each_second)
            load.stop_launching()
            evidence.incidents += _revive(stack)
            evidence.schedule = _end_schedule(stack, client, first_tick)
            _settle(stack, load, evidence)
            evidence.launches = list(load.launches)
            evidence.signals = dict(load.signals)
            evidence.incidents += load.errors
        witnesses.gather(stack, client, archive, evidence)
    result.violations = checker.check(evidence)
    return result


def _disturb(
    scene: Scene, result: Result, each_second: Callable[[], None] | None
) -> None:
    plan, began, enough = result.plan, time.monotonic(), threading.Event()
    stack, load, incidents = scene.stack, scene.load, scene.evidence.incidents

    def inject(injectors: Injector, kind: str) -> bool:
        start = time.strftime("%T")
        hit = getattr(injectors, kind)()
        with (stack.folder / "faults.log").open("a") as log:
            print(start, time.strftime("%T"), kind, hit or "missed", file=log)
        if hit:
            result.faults[kind] += 1
        return bool(hit)

    def lane(name: str) -> None:
        chance = random.Random(f"{plan.seed}/{name}")
        injectors = plan.mode.injectors(scene, chance)
        deck = {
            kind: n for kind, n in plan.mode.lanes[name].items() if kind in plan.kinds
        }
        for kind in deal(deck, chance):
            late = time.monotonic() > began + plan.seconds - _RECONCILE_SECONDS
            if (
                late
                and kind in LOSSES
                and result.faults[kind]
                and not is_short_of_faults()
            ):
                if enough.wait(0.1):
                    return
                continue
            hit = False
            # One that missed is tried again, or a short run would wait a whole deck for it.
            while not hit and not enough.wait(chance.uniform(0, 2 * plan.calm)):
                if name == "process":
                    incidents.extend(_revive(stack))
                with scene.paths if name == "path" else nullcontext():
                    hit = inject(injectors, kind)
            if not hit:
                return

    def is_short_of_faults() -> bool:
        return result.faults.total() < plan.faults

    def has_enough() -> bool:
        return (
            time.monotonic() - began >= plan.seconds
            and len(load.launches) >= plan.executions
            and not is_short_of_faults()
            and result.faults.keys() >= set(plan.kinds)
        )

    # The last release can time out a gate whose signal came in time.
    later = [] if plan.mode.flows else [BY_NAME["deadline"]]
    # A Python task would meet a folder's faults itself, and fail as it pleases.
    unfit = [] if isinstance(stack.store, Bucket) else [BY_NAME["python"]]
    flows = plan.mode.flows or FLOWS
    load.offer([flow for flow in flows if flow.weight and flow not in later + unfit])
    if "upgrade" in plan.kinds:
        inject(_Injectors(scene, random.Random(f"{plan.seed}/upgrade")), "upgrade")
    scene.evidence.spared = ended(stack)
    scene.client.learn_api()
    load.offer(later)

    with ThreadPoolExecutor(len(plan.mode.lanes)) as pool:
        lanes = [pool.submit(lane, name) for name in plan.mode.lanes]
        accepted, accepted_at = 0, time.monotonic()
        try:
            while not has_enough() and not any(
                x.done() and x.exception() for x in lanes
            ):
                time.sleep(1)
                if each_second:
                    each_second()
                if len(load.launches) > accepted:
                    accepted, accepted_at = len(load.launches), time.monotonic()
                elif time.monotonic() > accepted_at + PATIENCE:
                    incidents.append(f"nothing was launched for {PATIENCE:.0f} s")
                    break
        finally:
            enough.set()
    for finished in lanes:
        finished.result()
    result.seconds = time.monotonic() - began


def _end_schedule(stack: Stack, client: Client, first_tick: float) -> Schedule:
    """It first gets time to make up what it has missed. The checker names what it does not."""
    now = time.time()
    with suppress(TimeoutError):
        eventually(lambda: stack.sql(_NEXT_TICK)[0][0] > now, "the last ticks", 60)
    client.switch_schedule("INACTIVE")
    return Schedule(TICK_SECONDS, first_tick - TICK_SECONDS, now)


def _revive(stack: Stack) -> list[str]:
    """No fault may end a process that it did not kill."""
    dead = [replica for replica in stack.running() if replica.has_exited()]
    for replica in dead:
        replica.come_up()
    return [f"{replica} exited by itself" for replica in dead]


def _settle(stack: Stack, load: Load, evidence: Evidence) -> None:
    """Wait for as long as executions keep ending. The checker names any that do not."""
    left, moved_at = None, time.monotonic()
    while time.monotonic() < moved_at + PATIENCE:
        idle, now = load.is_idle(), unfinished(stack)
        if idle and now == 0:
            break
        if now != left:
            left, moved_at = now, time.monotonic()
        time.sleep(0.5)
    forgotten = excuses.Excuses(evidence).may_have_lost_handle

    def is_all_stopped() -> bool:
        return (
            all(map(forgotten, stack.jobs().values())) and not stack.running_attempts()
        )

    with suppress(TimeoutError):
        eventually(is_all_stopped, "jobs and processes to end", 90)
    try:
        eventually(
            lambda: stack.queued_rows() == 0, "outboxes and deferrals to empty", 90
        )
        stack.wait_until_ready()
    except TimeoutError as error:
        evidence.incidents.append(str(error))
