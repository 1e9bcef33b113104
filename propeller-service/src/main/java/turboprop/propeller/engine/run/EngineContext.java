package turboprop.propeller.engine.run;

import com.google.protobuf.MessageLite;
import com.google.protobuf.Timestamp;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.ExecutionProgress;
import turboprop.v1.BlobRef;
import turboprop.v1.CheckAttempts;
import turboprop.v1.Data;
import turboprop.v1.RunSettings;
import turboprop.v1.TaskCommand;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

/**
 * The context in which one event or timer is handled: the execution, the time, and the rows,
 * timers, records and jobs that have been decided so far.
 */
public final class EngineContext {

  private static final String CONTINUE_TIMER = "continue";

  /** While a timer continues the queue, this many events share one slice, which bounds a batch. */
  private static final int EVENTS_PER_SLICE = 128;

  private final Execution execution;
  private final Decision<BlobJob<?>> decision;
  private final Timestamp now;
  private final ExecutionProgress progressBefore;
  private final List<Transition> transitions = new ArrayList<>();
  private boolean restating;

  private EngineContext(Execution execution, Decision<BlobJob<?>> decision) {
    this.execution = execution;
    this.decision = decision;
    now = Times.timestamp(decision.now());
    progressBefore = execution.progress.build();
  }

  /** Runs the action and then a slice of the queue, unless the execution has ended. */
  public static void decide(
      Execution execution, Decision<BlobJob<?>> decision, Consumer<EngineContext> action) {
    if (execution.hasEnded()) {
      return;
    }
    EngineContext ctx = new EngineContext(execution, decision);
    action.accept(ctx);
    int slice = execution.rules.slice();
    execution.queue.advance(execution.continuing ? slice / EVENTS_PER_SLICE : slice, ctx);
    if (!execution.queue.isEmpty() && !execution.continuing) {
      execution.continuing = true;
      ctx.setTimer(CONTINUE_TIMER, ctx.now);
    }
    ctx.finish();
  }

  public void onTimer(String timer) {
    execution.continuing &= !timer.equals(CONTINUE_TIMER);
    RunTimer.onTimer(timer, this);
  }

  public Execution execution() {
    return execution;
  }

  public EngineRules rules() {
    return execution.rules;
  }

  public RunSettings settings() {
    return execution.accepted.getSettings();
  }

  public Timestamp now() {
    return now;
  }

  /** Clamps a time from another service's clock between the start of the attempt and now. */
  public Timestamp during(NodeRun run, Timestamp time) {
    if (time.equals(Timestamp.getDefaultInstance())
        || !Times.isValid(time)
        || Times.isAfter(time, now)) {
      return now;
    }
    return Times.isAfter(run.attempt().getBegunAt(), time) ? run.attempt().getBegunAt() : time;
  }

  /** A node ends when the last of its work did. The execution ends when its outcome is decided. */
  public Timestamp endOf(NodeRun run) {
    return run.isRoot() ? now : during(run, run.attempt().getDoneAt());
  }

  public void schedule(WorkQueue.Item item) {
    execution.queue.add(item);
  }

  /** Stores the run's state as it will be at the end of this event, and recounts its slots. */
  public void save(NodeRun run) {
    execution.unsaved.add(run);
    execution.slots.recount(run, execution.queue);
  }

  public void saveAndSchedule(NodeRun run) {
    save(run);
    schedule(run);
  }

  public void put(String row, MessageLite value) {
    decision.put(row, value);
  }

  public BlobRef store(MessageLite content) {
    return decision.store(execution.ref(), content.toByteString());
  }

  void setTimer(String timer, Timestamp dueAt) {
    decision.setTimer(timer, Times.instant(dueAt));
  }

  void cancelTimer(String timer) {
    decision.cancelTimer(timer);
  }

  /** Runs the job at once if it needs no blob, and on another thread otherwise. */
  public <R> void compute(
      NodeRun run, Function<EngineStore, R> job, BiConsumer<R, EngineContext> next) {
    BlobJob<R> blobJob = new BlobJob<>(execution.ref(), run, job, next);
    blobJob.tryInline().ifPresentOrElse(outcome -> outcome.accept(this), () -> send(run, blobJob));
  }

  /** Ends the run's attempt as a success, with the outputs that the job computes. */
  public void succeedWith(NodeRun run, Function<EngineStore, Data> job) {
    compute(run, job, (outputs, next) -> RunLifecycle.succeed(run, outputs, next));
  }

  /** Always runs the job on another thread, because it is slow even without blobs. */
  public <R> void computeAside(
      NodeRun run, Function<EngineStore, R> job, BiConsumer<R, EngineContext> next) {
    send(run, new BlobJob<>(execution.ref(), run, job, next));
  }

  /** Updates a metric after the commit. Nothing waits for that, and a crash may lose it. */
  public void count(NodeRun run, Consumer<EngineStore> meter) {
    Function<EngineStore, Boolean> job =
        store -> {
          meter.accept(store);
          return true;
        };
    decision.perform(new BlobJob<>(execution.ref(), run, job, (counted, ctx) -> {}));
  }

  public void command(NodeRun run, TaskCommand.Builder command) {
    execution.progress.setLastCommand(execution.progress.getLastCommand() + 1);
    publish(command.setAttempt(run.attemptId()));
  }

  /** Sends the gateway a check, which repeats the sequence number of the last command. */
  public void check(CheckAttempts attempts) {
    publish(TaskCommand.newBuilder().setCheck(attempts));
  }

  /** Runs the action, and marks the transitions that it reports as restated. */
  public void restating(Runnable action) {
    restating = true;
    action.run();
    restating = false;
  }

  /** Numbers a transition. It is published after the commands, which a workflow waits for. */
  public void report(Transition.Builder transition) {
    report(transition, now);
  }

  void report(Transition.Builder transition, Timestamp occurredAt) {
    long sequence = execution.progress.getNextTransition();
    execution.progress.setNextTransition(sequence + 1).setReportedAt(now);
    transition
        .setExecution(execution.accepted.getInfo())
        .setSequence(sequence)
        .setRestated(restating)
        .setOccurredAt(occurredAt);
    transitions.add(transition.build());
  }

  private void finish() {
    transitions.forEach(transition -> decision.publish(Records.of(transition)));
    if (execution.hasEnded()) {
      execution.progress.setOutcome(transitions.get(transitions.size() - 1).toByteString());
      decision.clear();
      execution.forget();
    } else {
      execution.unsaved.forEach(run -> decision.put(run.row(), run.state.build()));
    }
    execution.unsaved.clear();
    boolean busy = !execution.jobs.isEmpty() || !execution.queue.isEmpty();
    ExecutionProgress progress = execution.progress.setBusy(busy).build();
    if (!progress.equals(progressBefore)) {
      decision.put(Execution.PROGRESS_ROW, progress);
    }
  }

  private void send(NodeRun run, BlobJob<?> job) {
    execution.jobs.put(run, job);
    decision.perform(job);
  }

  private void publish(TaskCommand.Builder command) {
    command.setExecution(execution.ref()).setSequence(execution.progress.getLastCommand());
    decision.publish(Records.of(command.build(), now));
  }
}
