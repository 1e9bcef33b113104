package turboprop.propeller.engine;

import flyteidl.core.TaskExecution;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import turboprop.propeller.engine.Failures.Refusal;
import turboprop.propeller.engine.plan.MapSpec;
import turboprop.propeller.engine.plan.Step;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.RunFailure;
import turboprop.v1.AttemptReport;
import turboprop.v1.Data;

/** Runs one step for each element of some lists. Each element is a run like any other. */
enum MapHandler implements Handler {
  INSTANCE;

  private static final String PLUGIN = "k8s-array";

  /** How many elements one step begins. */
  private static final int STRIDE = 8;

  private record Opened(MapSpec spec, MapInputs inputs) {}

  static Fanout fanout(Run map) {
    return (Fanout) map.ledger();
  }

  /** If they are not open, the map opens them and then advances its elements again. */
  static Optional<MapInputs> inputsOf(Run map, Turn turn) {
    Optional<MapInputs> inputs = fanout(map).inputs;
    if (inputs.isEmpty() && !turn.execution().awaitsErrand(map)) {
      open(map, turn);
    }
    return inputs;
  }

  /** Clients see the map as one task attempt, with the elements as its parts. */
  @Override
  public void start(Run run, Turn turn) {
    run.attempt()
        .setTask(run.step.inner().get(0).callee().getId())
        .setTaskType(MapSpec.LEGACY_TYPE);
    Reports.attempt(
        run, summary(run).setPhase(TaskExecution.Phase.RUNNING).build(), turn.now(), turn);
  }

  @Override
  public void advance(Run run, Turn turn) {
    if (!(run.ledger instanceof Fanout fanout)) {
      open(run, turn);
      return;
    }
    boolean complete = fanout.allBegun() && run.open.isEmpty();
    Optional<RunFailure> failure =
        tooLarge(fanout, turn.rules())
            .or(() -> complete || !fanout.spec.runsAll() ? fanout.failure() : Optional.empty());
    if (failure.isPresent()) {
      Lifecycle.fail(run, failure.get(), turn);
    } else if (!fanout.allBegun()) {
      beginMore(run, fanout, turn);
    } else if (complete) {
      gather(run, fanout, turn);
    }
  }

  @Override
  public void ended(Run run, Turn turn) {
    if (run.attempt().hasTask()) {
      Reports.attempt(
          run, summary(run).mergeFrom(Reports.outcome(run, turn)).build(), turn.endOf(run), turn);
    }
  }

  private static void open(Run run, Turn turn) {
    Step step = run.step;
    Data inputs = run.record.getInputs();
    turn.compute(
        run,
        store -> {
          MapSpec spec = specOf(step);
          return new Opened(spec, MapInputs.open(inputs, spec, store));
        },
        (opened, next) -> onOpened(run, opened.spec(), opened.inputs(), next));
  }

  private static void onOpened(Run run, MapSpec spec, MapInputs inputs, Turn turn) {
    if (run.ledger == null) {
      int limit = turn.rules().maxMapElements();
      if (inputs.size() > limit) {
        String message = "Cannot map over %d elements: the limit is %d";
        Lifecycle.fail(
            run, Failures.limit(message.formatted(inputs.size(), limit), "maxMapElements"), turn);
        return;
      }
      run.ledger = new Fanout(spec, inputs.size());
      run.attempt().setMapSize(inputs.size());
      if (spec.picksFromLists()) {
        run.attempt().addAllListedInputs(inputs.lists().keySet());
      }
      turn.save(run);
    }
    fanout(run).inputs = Optional.of(inputs);
    run.open.forEach(turn::schedule);
    turn.schedule(run);
  }

  private static void beginMore(Run run, Fanout fanout, Turn turn) {
    long parallelism = fanout.spec.parallelism();
    for (int begun = 0; begun < STRIDE && !fanout.allBegun(); begun++) {
      if (run.launching >= turn.rules().launchWindow()
          || (parallelism > 0 && run.open.size() >= parallelism)) {
        return;
      }
      Lifecycle.spawn(run, fanout.next(), turn);
    }
    turn.schedule(run);
  }

  private static void gather(Run run, Fanout fanout, Turn turn) {
    fanout.inputs = Optional.empty();
    Function<Store, Data> job = store -> store.carry(fanout.gather(store));
    BiConsumer<Data, Turn> finish = (outputs, next) -> Lifecycle.succeed(run, outputs, next);
    if (fanout.outputBytes() > 4L * Records.INLINE_BYTES) {
      turn.computeAside(run, job, finish);
    } else {
      turn.compute(run, job, finish);
    }
  }

  private static Optional<RunFailure> tooLarge(Fanout fanout, Rules rules) {
    if (fanout.outputBytes() <= rules.maxMapOutputBytes()) {
      return Optional.empty();
    }
    String message = "The map's outputs are over the limit of %d bytes";
    return Optional.of(
        Failures.limit(message.formatted(rules.maxMapOutputBytes()), "maxMapOutputSize"));
  }

  private static MapSpec specOf(Step step) {
    try {
      return MapSpec.of(step);
    } catch (IllegalArgumentException e) {
      throw new Refusal(
          Failures.user("BadTaskSpecification", "Cannot run the map: " + e.getMessage()));
    }
  }

  private static AttemptReport.Builder summary(Run run) {
    return AttemptReport.newBuilder().setPlugin(PLUGIN).setStartedAt(run.attempt().getBegunAt());
  }
}
