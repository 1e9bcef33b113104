package turboprop.propeller.sim;

import static turboprop.propeller.sim.World.check;

import com.google.protobuf.ByteString;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import turboprop.propeller.engine.Engine;
import turboprop.propeller.engine.EngineEvent;
import turboprop.propeller.engine.run.BlobJob;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.propeller.engine.run.Execution;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.EntityActivity;
import turboprop.runtime.machine.Fault;
import turboprop.v1.ExecutionRef;

/** Stands in for the partition runtime, for one execution. */
final class Host {
  final Map<String, ByteString> rows = new HashMap<>();
  final Map<String, Instant> timers = new TreeMap<>();

  /** The most rows and records that one decision has had. */
  int largestDecision;

  private final World world;
  private final Engine engine;
  private final ExecutionRef ref;
  private final List<EngineEvent> sinceBackUp = new ArrayList<>();
  private Execution state;
  private EntityActivity activity = EntityActivity.ENDED;
  private int epoch;

  Host(World world, Engine engine, ExecutionRef ref) {
    this.ref = ref;
    this.world = world;
    this.engine = engine;
    state = engine.unknown();
  }

  void deliver(EngineEvent input) {
    if (world.chaos(400)) {
      // The commit is lost with its owner, and the record comes again.
      engine.onEvent(state, input, new Decision<>(world.now(), MemoryStore.NAMES));
      restart();
    }
    sinceBackUp.add(input);
    decide((execution, decision) -> engine.onEvent(execution, input, decision));
  }

  /** As if deciding on this had thrown. */
  void fault(EngineEvent input) {
    state = restore();
    Fault<EngineEvent> fault = new Fault<>(Optional.of(input), "a bug");
    decide((execution, decision) -> engine.onFault(execution, fault, decision));
  }

  void restart() {
    epoch++;
    state = restore();
    if (activity == EntityActivity.BUSY) {
      decide(engine::onTakeover);
    }
  }

  Runnable backUp() {
    Map<String, ByteString> oldRows = Map.copyOf(rows);
    Map<String, Instant> oldTimers = Map.copyOf(timers);
    EntityActivity oldActivity = activity;
    sinceBackUp.clear();
    return () -> goBackTo(oldRows, oldTimers, oldActivity);
  }

  /** The database goes back to before this execution's first commit. */
  void forget() {
    goBackTo(Map.of(), Map.of(), EntityActivity.ENDED);
  }

  private void goBackTo(
      Map<String, ByteString> oldRows, Map<String, Instant> oldTimers, EntityActivity oldActivity) {
    rows.clear();
    rows.putAll(oldRows);
    timers.clear();
    timers.putAll(oldTimers);
    activity = oldActivity;
    restart();
  }

  /** As the runtime does once it has noticed that the commits since the backup are lost. */
  void replayAsLost() {
    for (EngineEvent input : List.copyOf(sinceBackUp)) {
      if (!(input instanceof EngineEvent.JobDone)) {
        decide((execution, decision) -> engine.onLoss(execution, Optional.of(input), decision));
      }
    }
  }

  void restoreToTerminate() {
    epoch++;
    state =
        world.store.unreliably(
            () -> true, () -> engine.restoreToTerminate(() -> ref, rows, world.store));
  }

  void fire(String timer) {
    Instant due = timers.get(timer);
    if (due != null && !due.isAfter(world.now())) {
      timers.remove(timer);
      decide((execution, decision) -> engine.onTimer(execution, timer, decision));
    }
  }

  private Execution restore() {
    while (true) {
      try {
        Execution restored =
            world.store.unreliably(
                world::storeIsAway, () -> engine.restore(() -> ref, rows, world.store));
        check(engine.activity(restored) == activity, "The activity does not follow from the rows");
        return restored;
      } catch (EngineStore.Unavailable e) {
        // The runtime tries again.
      }
    }
  }

  private void decide(BiConsumer<Execution, Decision<BlobJob<?>>> event) {
    Decision<BlobJob<?>> decision = new Decision<>(world.now(), MemoryStore.NAMES);
    event.accept(state, decision);
    commit(decision);
    decision.records().forEach(world::publish);
    decision.effects().forEach(job -> perform(job, epoch));
    if (world.chaos(40)) {
      restart();
    }
  }

  private void commit(Decision<BlobJob<?>> decision) {
    largestDecision = Math.max(largestDecision, decision.rows().size() + decision.records().size());
    world.store.blobs.putAll(decision.blobs());
    if (decision.cleared()) {
      rows.clear();
      timers.clear();
    }
    decision
        .rows()
        .forEach(
            (row, value) ->
                rows.compute(row, (name, old) -> value.map(v -> v.toByteString()).orElse(null)));
    decision
        .timers()
        .forEach(
            (timer, due) -> {
              timers.compute(timer, (name, old) -> due.orElse(null));
              due.ifPresent(time -> world.at(time, () -> fire(timer)));
            });
    activity = engine.activity(state);
  }

  private void perform(BlobJob<?> job, int askedIn) {
    if (world.jobsHeld) {
      return;
    }
    world.later(
        () -> {
          try {
            EngineEvent result =
                world.store.unreliably(
                    world::storeIsAway, () -> new EngineEvent.JobDone(job.perform(world.store)));
            if (askedIn == epoch) {
              deliver(result);
            }
          } catch (EngineStore.Unavailable e) {
            perform(job, askedIn);
          }
        });
  }
}
