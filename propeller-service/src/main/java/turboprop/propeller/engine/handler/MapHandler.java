package turboprop.propeller.engine.handler;

import flyteidl.core.TaskExecution;
import java.util.Optional;
import java.util.function.Function;
import turboprop.propeller.engine.plan.MapSpec;
import turboprop.propeller.engine.plan.PlanStep;
import turboprop.propeller.engine.run.EngineContext;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.engine.run.InputResolver;
import turboprop.propeller.engine.run.NodeHandler;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.propeller.engine.run.RunFailures;
import turboprop.propeller.engine.run.RunLifecycle;
import turboprop.propeller.engine.run.RunReports;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.RunFailure;
import turboprop.v1.AttemptReport;
import turboprop.v1.Data;
import turboprop.v1.NodeChanged;

/** Runs one step for each element of some lists. Each element is a run like any other. */
final class MapHandler extends NodeHandler {
  private static final String PLUGIN = "k8s-array";

  /** How many elements are begun before other work in the queue gets a chance. */
  private static final int ELEMENTS_PER_STEP = 8;

  MapHandler() {
    super(NodeChanged.Kind.MAP, SlotUse.INDIRECT);
  }

  static MapTracker trackerOf(NodeRun map) {
    return (MapTracker) map.tracker();
  }

  /** After a restart, the map first opens its inputs again, and then advances its elements. */
  @Override
  public void resolveInputs(NodeRun run, EngineContext ctx) {
    if (!run.isElement()) {
      super.resolveInputs(run, ctx);
      return;
    }
    MapInputs inputs = trackerOf(run.parent()).inputs;
    if (inputs != null) {
      int index = run.state.getElement();
      InputResolver.compute(run, () -> inputs.slice(index), ctx);
    } else if (!ctx.execution().awaitsJob(run.parent())) {
      open(run.parent(), ctx);
    }
  }

  @Override
  public void restore(NodeRun run, Execution execution, EngineStore store) {
    if (run.attempt().hasMapSize()) {
      run.tracker = new MapTracker(MapSpec.of(run.step), run.attempt().getMapSize());
    }
  }

  /** Clients see the map as one task attempt, with the elements as its parts. */
  @Override
  public void start(NodeRun run, EngineContext ctx) {
    run.attempt()
        .setTask(run.step.inner().get(0).callee().getId())
        .setTaskType(MapSpec.LEGACY_TYPE);
    RunReports.attempt(
        run, summary(run).setPhase(TaskExecution.Phase.RUNNING).build(), ctx.now(), ctx);
  }

  @Override
  public void advance(NodeRun run, EngineContext ctx) {
    if (!(run.tracker instanceof MapTracker tracker)) {
      open(run, ctx);
      return;
    }
    boolean complete = tracker.allBegun() && run.open.isEmpty();
    long limit = ctx.rules().maxMapOutputBytes();
    Optional<RunFailure> failure =
        complete || !tracker.spec.runsAll() ? tracker.failure() : Optional.empty();
    if (tracker.outputBytes > limit) {
      String message = "The map's outputs are over the limit of %d bytes".formatted(limit);
      RunLifecycle.fail(run, RunFailures.limit(message, "maxMapOutputSize"), ctx);
    } else if (failure.isPresent()) {
      RunLifecycle.fail(run, failure.get(), ctx);
    } else if (!tracker.allBegun()) {
      beginMore(run, tracker, ctx);
    } else if (complete) {
      gather(run, tracker, ctx);
    }
  }

  @Override
  public void ended(NodeRun run, EngineContext ctx) {
    if (run.attempt().hasTask()) {
      RunReports.attempt(
          run, summary(run).mergeFrom(RunReports.outcome(run, ctx)).build(), ctx.endOf(run), ctx);
    }
  }

  private static void open(NodeRun run, EngineContext ctx) {
    PlanStep step = run.step;
    Data inputs = run.state.getInputs();
    String prefix = ctx.settings().getMetadataPrefix();
    ctx.compute(
        run,
        store -> MapInputs.open(inputs, specOf(step), prefix, store),
        (opened, next) -> onOpened(run, opened, next));
  }

  private static void onOpened(NodeRun run, MapInputs inputs, EngineContext ctx) {
    if (run.tracker == null) {
      int limit = ctx.rules().maxMapElements();
      if (inputs.size() > limit) {
        String message = "Cannot map over %d elements: the limit is %d";
        RunLifecycle.fail(
            run, RunFailures.limit(message.formatted(inputs.size(), limit), "maxMapElements"), ctx);
        return;
      }
      run.tracker = new MapTracker(inputs.spec(), inputs.size());
      run.attempt().setMapSize(inputs.size());
      if (inputs.spec().picksFromLists()) {
        run.attempt().addAllListedInputs(inputs.lists().keySet());
      }
      ctx.save(run);
    }
    trackerOf(run).inputs = inputs;
    run.open.forEach(ctx::schedule);
    ctx.schedule(run);
  }

  private static void beginMore(NodeRun run, MapTracker tracker, EngineContext ctx) {
    long parallelism = tracker.spec.parallelism();
    for (int begun = 0; begun < ELEMENTS_PER_STEP && !tracker.allBegun(); begun++) {
      if (run.launching >= ctx.rules().launchWindow()
          || (parallelism > 0 && run.open.size() >= parallelism)
          || !ctx.execution().slots.admitsElement(run, ctx)) {
        return;
      }
      RunLifecycle.spawn(run, tracker.next, ctx);
    }
    ctx.schedule(run);
  }

  private static void gather(NodeRun run, MapTracker tracker, EngineContext ctx) {
    tracker.inputs = null;
    Function<EngineStore, Data> job = store -> store.toData(tracker.gather(store));
    if (tracker.outputBytes > 4L * Records.INLINE_BYTES) {
      ctx.computeAside(run, job, (outputs, next) -> RunLifecycle.succeed(run, outputs, next));
    } else {
      ctx.succeedWith(run, job);
    }
  }

  private static MapSpec specOf(PlanStep step) {
    try {
      return MapSpec.of(step);
    } catch (IllegalArgumentException e) {
      throw RunFailures.userError("BadTaskSpecification", "Cannot run the map: " + e.getMessage());
    }
  }

  private static AttemptReport.Builder summary(NodeRun run) {
    return AttemptReport.newBuilder().setPlugin(PLUGIN).setStartedAt(run.attempt().getBegunAt());
  }
}
