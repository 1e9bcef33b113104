package turboprop.propeller.sim;

import static turboprop.propeller.sim.World.check;

import flyteidl.core.ExecutionError;
import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.TaskExecution;
import flyteidl.core.TaskTemplate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import turboprop.propeller.engine.EngineEvent;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.CheckAttempts;
import turboprop.v1.ExecutionRef;
import turboprop.v1.LaunchAttempt;
import turboprop.v1.TaskCommand;
import turboprop.v1.TaskStatus;
import turboprop.workflow.Times;
import turboprop.workflow.types.Literals;

/** Stands in for the gateway. Attempts do what their {@link Op} says, unless a test holds them. */
public final class Gateway {
  /** Fewer than the system budget, so that losses change no outcome. */
  private static final int MOST_LOSSES = 2;

  /** A node or element, over all its attempts. */
  private record Place(String execution, AttemptId id) {}

  /** An attempt that has not ended. */
  public final class Attempt {
    public final TaskCommand command;
    private final Place place;
    private AttemptReport known = AttemptReport.getDefaultInstance();
    private int version;
    private boolean toldToStop;

    private Attempt(TaskCommand command, Place place) {
      this.command = command;
      this.place = place;
    }

    public boolean wasToldToStop() {
      return toldToStop;
    }

    public void start() {
      if (!known.hasStartedAt()) {
        known = known.toBuilder().setStartedAt(Times.timestamp(world.now())).build();
        report(AttemptReport.newBuilder().setPhase(TaskExecution.Phase.RUNNING));
      }
    }

    /** Does what the task does. */
    public void work() {
      outcome(this).ifPresent(this::end);
    }

    public void end(AttemptReport.Builder report) {
      report(report);
      running.remove(place, this);
    }

    private void report(AttemptReport.Builder report) {
      if (running.get(place) == this) {
        TaskStatus.Builder status =
            TaskStatus.newBuilder()
                .setExecution(command.getExecution())
                .setAttempt(command.getAttempt())
                .setVersion(++version)
                .setOccurredAt(Times.timestamp(world.now()))
                .setReport(report.mergeFrom(known));
        latest.put(new Place(place.execution(), command.getAttempt()), status.build());
        send(status.build());
      }
    }
  }

  public final List<TaskCommand> launches = new ArrayList<>();

  private final World world;
  private final Map<Place, Attempt> running = new LinkedHashMap<>();
  private final Map<Place, Integer> tries = new HashMap<>();
  private final Map<Place, Integer> losses = new HashMap<>();
  private final Map<String, Long> sequences = new HashMap<>();

  /** By attempt. */
  private final Map<Place, TaskStatus> latest = new HashMap<>();

  private final Set<String> names = new HashSet<>();
  private Predicate<String> held = task -> false;
  private boolean lossesCount;

  Gateway(World world) {
    this.world = world;
  }

  public static AttemptReport.Builder failure(ErrorKind kind, String message) {
    return AttemptReport.newBuilder()
        .setPhase(TaskExecution.Phase.FAILED)
        .setError(ExecutionError.newBuilder().setKind(kind).setCode("Oops").setMessage(message));
  }

  /** From now on, attempts at these tasks neither start, end nor stop until a test makes them. */
  public void hold(String... tasks) {
    held = Set.of(tasks)::contains;
  }

  public List<Attempt> running() {
    return List.copyOf(running.values());
  }

  public Attempt attemptAt(String nodeId) {
    return running.values().stream()
        .filter(attempt -> attempt.place.id().getNodeId().equals(nodeId))
        .findFirst()
        .orElseThrow(() -> new AssertionError("Nothing runs at " + nodeId));
  }

  /** The task of each launch so far. */
  public List<String> launched() {
    return launches.stream().map(command -> taskOf(command.getLaunch())).toList();
  }

  /** Whether lost records have cost retries that an outcome may depend on. */
  public boolean hasSpentRetriesOnLosses() {
    return lossesCount;
  }

  void checkIdle(ExecutionRef execution) {
    check(
        running.keySet().stream().noneMatch(place -> place.execution().equals(execution.getUid())),
        "Attempts outlived their execution:",
        running.keySet());
  }

  void onCommand(TaskCommand command) {
    if (world.loses(command)) {
      return;
    }
    String execution = command.getExecution().getUid();
    Long last = sequences.put(execution, command.getSequence());
    long least = last == null ? 0 : last + (command.hasCheck() ? 0 : 1);
    check(command.getSequence() >= least, "Commands out of order:", command);
    Place place = new Place(execution, History.withoutAttempt(command.getAttempt()));
    if (command.hasLaunch()) {
      launch(new Attempt(command, place));
    } else if (command.hasCheck()) {
      onCheck(command.getExecution(), command.getCheck());
    } else {
      Optional.ofNullable(running.get(place)).ifPresent(this::stop);
    }
  }

  private void stop(Attempt attempt) {
    attempt.toldToStop = true;
    if (!held.test(taskOf(attempt.command.getLaunch()))) {
      world.later(
          () -> attempt.end(AttemptReport.newBuilder().setPhase(TaskExecution.Phase.ABORTED)));
    }
  }

  private void onCheck(ExecutionRef execution, CheckAttempts check) {
    Map<AttemptId, Attempt> live = new LinkedHashMap<>();
    running.values().stream()
        .filter(attempt -> attempt.place.execution().equals(execution.getUid()))
        .forEach(attempt -> live.put(attempt.command.getAttempt(), attempt));
    for (CheckAttempts.Outstanding awaited : check.getAttemptsList()) {
      Attempt attempt = live.remove(awaited.getAttempt());
      TaskStatus status = latest.get(new Place(execution.getUid(), awaited.getAttempt()));
      if (attempt == null && (status == null || world.chaos(3))) {
        answerForGone(execution, awaited, status != null);
      } else if (status != null && status.getVersion() >= awaited.getNextStatus()) {
        send(status);
      }
      if (attempt != null && awaited.getStopping()) {
        stop(attempt);
      }
    }
    if (check.getPart() == 0) {
      live.values().forEach(this::stop);
    }
  }

  /** On a real topic the answer follows the attempt's own statuses, so here it waits for them. */
  private void answerForGone(
      ExecutionRef execution, CheckAttempts.Outstanding awaited, boolean hasRun) {
    AttemptReport.Builder report = AttemptReport.newBuilder().setPhase(TaskExecution.Phase.ABORTED);
    if (!awaited.getStopping()) {
      report = failure(hasRun ? ErrorKind.USER : ErrorKind.SYSTEM, "Kafka has lost it");
      report.setRecoverable(true).getErrorBuilder().setCode("RecordsLost");
    }
    Place place = new Place(execution.getUid(), History.withoutAttempt(awaited.getAttempt()));
    lossesCount |= hasRun || losses.merge(place, 1, Integer::sum) > MOST_LOSSES;
    TaskStatus status =
        TaskStatus.newBuilder()
            .setExecution(execution)
            .setAttempt(awaited.getAttempt())
            .setVersion(Integer.MAX_VALUE)
            .setReport(report)
            .build();
    world.at(world.now().plusSeconds(2), () -> send(status));
  }

  private void send(TaskStatus status) {
    world.send(status.getExecution(), new EngineEvent.FromGateway(status));
  }

  private void launch(Attempt attempt) {
    LaunchAttempt launch = attempt.command.getLaunch();
    check(names.add(launch.getName()), "An attempt started twice:", attempt.place);
    check(running.put(attempt.place, attempt) == null, "Two attempts at once:", attempt.place);
    launches.add(attempt.command);
    if (!held.test(taskOf(launch))) {
      world.later(
          () -> {
            attempt.start();
            world.later(attempt::work);
          });
    }
  }

  void checkParallelism(History execution) {
    int limit = execution.accepted.getSettings().getMaxParallelism();
    if (limit > 0) {
      long tasks =
          running.keySet().stream()
              .filter(place -> place.execution().equals(execution.ref().getUid()))
              .filter(place -> execution.takesSlot(place.id().getNodeId()))
              .count();
      check(tasks <= limit, "More tasks than max_parallelism:", running.keySet());
    }
  }

  private Optional<AttemptReport.Builder> outcome(Attempt attempt) {
    if (running.get(attempt.place) != attempt) {
      return Optional.empty();
    }
    if (world.chaos(15) && losses.merge(attempt.place, 1, Integer::sum) <= MOST_LOSSES) {
      return Optional.of(failure(ErrorKind.SYSTEM, "lost").setRecoverable(true));
    }
    LaunchAttempt launch = attempt.command.getLaunch();
    Literal x = world.store.open(launch.getInputs()).getLiteralsOrThrow("x");
    Op op = Optional.ofNullable(world.catalog.tasks.get(taskOf(launch))).orElseThrow();
    if (op instanceof Op.Fold) {
      List<Literal> values = x.getCollection().getLiteralsList();
      return Optional.of(success(Oracle.fold(values.stream().map(Gateway::integer).toList())));
    }
    return perform(op, integer(x), tries.merge(attempt.place, 1, Integer::sum));
  }

  private Optional<AttemptReport.Builder> perform(Op op, long x, int tried) {
    Op.Task task = op instanceof Op.Dynamic dynamic ? dynamic.body() : (Op.Task) op;
    if (tried <= task.hangs()) {
      return Optional.empty();
    }
    if (tried <= task.hangs() + task.flakes()) {
      return Optional.of(failure(ErrorKind.USER, task.name() + " flaked").setRecoverable(true));
    }
    if (task.isFatalOn(x)) {
      return Optional.of(failure(ErrorKind.USER, task.name() + " broke"));
    }
    if (op instanceof Op.Dynamic dynamic) {
      var futures = world.catalog.futures(dynamic.graph().apply(x), x).toByteString();
      return Optional.of(succeeded().setFutures(world.store.write(futures)));
    }
    return Optional.of(success(task.apply(x)));
  }

  private AttemptReport.Builder success(long value) {
    LiteralMap outputs = LiteralMap.newBuilder().putLiterals("o", Literals.of(value)).build();
    return succeeded().setOutputs(world.toData(outputs));
  }

  private static AttemptReport.Builder succeeded() {
    return AttemptReport.newBuilder().setPhase(TaskExecution.Phase.SUCCEEDED);
  }

  private static long integer(Literal value) {
    check(value.hasScalar(), "Not the element's own value:", value);
    return value.getScalar().hasNoneType()
        ? Oracle.GAP
        : value.getScalar().getPrimitive().getInteger();
  }

  private String taskOf(LaunchAttempt launch) {
    TaskTemplate task =
        launch.hasTemplate()
            ? launch.getTemplate()
            : world.store.parse(TaskTemplate.parser(), launch.getTemplateBlob().getUri());
    return task.getId().getName();
  }
}
