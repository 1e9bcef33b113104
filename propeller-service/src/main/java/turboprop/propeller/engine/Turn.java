package turboprop.propeller.engine;

import com.google.protobuf.MessageLite;
import com.google.protobuf.Timestamp;
import java.time.Duration;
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
import turboprop.v1.RunSettings;
import turboprop.v1.TaskCommand;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

/** The handling of one event or timer: an execution, and what is being decided for it. */
final class Turn {
  /** Far enough to be never, and near enough for every clock and column. */
  private static final Duration LONGEST_WAIT = Duration.ofDays(365_000);

  private final Execution execution;
  private final Rules rules;
  private final Decision<Errand<?>> decision;
  private final Timestamp now;
  private final ExecutionProgress progressBefore;
  private final List<Transition> transitions = new ArrayList<>();
  private boolean restating;

  Turn(Execution execution, Rules rules, Decision<Errand<?>> decision) {
    this.execution = execution;
    this.rules = rules;
    this.decision = decision;
    now = Times.timestamp(decision.now());
    progressBefore = execution.progress.build();
  }

  static Timestamp after(Timestamp start, Duration wait) {
    Duration bounded = wait.compareTo(LONGEST_WAIT) > 0 ? LONGEST_WAIT : wait;
    return wait.isNegative() ? start : Times.timestamp(Times.instant(start).plus(bounded));
  }

  static boolean isAfter(Timestamp one, Timestamp other) {
    return Times.instant(one).isAfter(Times.instant(other));
  }

  Execution execution() {
    return execution;
  }

  Rules rules() {
    return rules;
  }

  RunSettings settings() {
    return execution.accepted.getSettings();
  }

  Timestamp now() {
    return now;
  }

  /** A time from another service's clock, kept between the start of the attempt and now. */
  Timestamp during(Run run, Timestamp time) {
    if (time.equals(Timestamp.getDefaultInstance()) || !Times.isValid(time) || isAfter(time, now)) {
      return now;
    }
    return isAfter(run.attempt().getBegunAt(), time) ? run.attempt().getBegunAt() : time;
  }

  /** A node ends when the last of its work did. The execution ends when its outcome is decided. */
  Timestamp endOf(Run run) {
    return run.isRoot() ? now : during(run, run.attempt().getDoneAt());
  }

  boolean hasCome(Timestamp time) {
    return !Times.instant(time).isAfter(decision.now());
  }

  void schedule(Agenda.Item item) {
    execution.agenda.add(item);
  }

  /** Stores the run's record as it is at the end of this turn, and counts the slots it uses. */
  void save(Run run) {
    execution.unsaved.add(run);
    execution.slots.recount(run, execution.agenda);
  }

  void put(String row, MessageLite value) {
    decision.put(row, value);
  }

  BlobRef store(MessageLite content) {
    return decision.store(execution.ref(), content.toByteString());
  }

  void setTimer(String timer, Timestamp dueAt) {
    decision.setTimer(timer, Times.instant(dueAt));
  }

  void cancelTimer(String timer) {
    decision.cancelTimer(timer);
  }

  /** Does the job here and now if it needs no blob, and as an errand otherwise. */
  <R> void compute(Run run, Function<Store, R> job, BiConsumer<R, Turn> next) {
    Errand<R> errand = new Errand<>(execution.ref(), run, job, next);
    errand.tryInline().ifPresentOrElse(outcome -> outcome.accept(this), () -> send(run, errand));
  }

  /** For a job that would keep the partition's thread too long, even without blobs. */
  <R> void computeAside(Run run, Function<Store, R> job, BiConsumer<R, Turn> next) {
    send(run, new Errand<>(execution.ref(), run, job, next));
  }

  /** Moves a meter once this turn is committed. Nothing waits for that, and a crash may lose it. */
  void count(Run run, Consumer<Store> meter) {
    Function<Store, Boolean> job =
        store -> {
          meter.accept(store);
          return true;
        };
    decision.perform(new Errand<>(execution.ref(), run, job, (counted, turn) -> {}));
  }

  void command(Run run, TaskCommand.Builder command) {
    long sequence = execution.progress.getLastCommand() + 1;
    execution.progress.setLastCommand(sequence);
    command
        .setExecution(execution.accepted.getInfo().getRef())
        .setSequence(sequence)
        .setAttempt(run.attemptId());
    decision.publish(Records.of(command.build(), now));
  }

  /** A check takes no number of its own. */
  void check(CheckAttempts attempts) {
    TaskCommand.Builder command =
        TaskCommand.newBuilder()
            .setExecution(execution.ref())
            .setSequence(execution.progress.getLastCommand())
            .setCheck(attempts);
    decision.publish(Records.of(command.build(), now));
  }

  /** Marks what the action reports as having been said before. */
  void restating(Runnable action) {
    restating = true;
    action.run();
    restating = false;
  }

  /** Transitions go out after the turn's commands, which are what a workflow waits for. */
  void report(Transition.Builder transition) {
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

  void finish() {
    transitions.forEach(transition -> decision.publish(Records.of(transition)));
    if (execution.hasEnded()) {
      execution.progress.setOutcome(transitions.get(transitions.size() - 1).toByteString());
      decision.clear();
      execution.forget();
    } else {
      execution.unsaved.forEach(run -> decision.put(run.row(), run.record.build()));
    }
    execution.unsaved.clear();
    ExecutionProgress progress = execution.progress.setBusy(execution.hasWorkInHand()).build();
    if (!progress.equals(progressBefore)) {
      decision.put(Execution.PROGRESS_ROW, progress);
    }
  }

  private void send(Run run, Errand<?> errand) {
    execution.send(run, errand);
    decision.perform(errand);
  }
}
