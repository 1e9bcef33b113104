package turboprop.gateway.runners.agent;

import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import turboprop.gateway.core.runner.AttemptRun;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.TaskReports;
import turboprop.state.v1.Placement;
import turboprop.v1.AttemptReport;

/** Stands in for the gateway's side of one attempt, and keeps all that the runner tells it. */
final class Trial implements AttemptWait, RunObserver {
  final Attempt attempt;
  final List<String> reasons = new CopyOnWriteArrayList<>();
  final List<AttemptReport> progress = new CopyOnWriteArrayList<>();
  final CompletableFuture<Placement> placement = new CompletableFuture<>();
  final CompletableFuture<AttemptRun> run = new CompletableFuture<>();
  final CompletableFuture<ByteString> handle = new CompletableFuture<>();
  final CompletableFuture<AttemptReport> givenUp = new CompletableFuture<>();
  final CompletableFuture<AttemptReport> end = new CompletableFuture<>();
  final List<Slot> held = new CopyOnWriteArrayList<>();

  Trial(Attempt attempt) {
    this.attempt = attempt;
  }

  static void until(Callable<Boolean> condition) {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofMinutes(1))
        .until(condition);
  }

  static <T> T eventually(CompletableFuture<T> future) {
    until(future::isDone);
    return future.join();
  }

  AttemptReport outcome() {
    return eventually(end);
  }

  long output() {
    AttemptReport outcome = outcome();
    if (!outcome.hasOutputs()) {
      throw new AssertionError("The attempt has no outputs: " + outcome);
    }
    return outcome
        .getOutputs()
        .getInline()
        .getLiteralsOrThrow("o0")
        .getScalar()
        .getPrimitive()
        .getInteger();
  }

  void awaitReason(String part) {
    until(() -> reasons.stream().anyMatch(reason -> reason.contains(part)));
  }

  void stop() {
    eventually(run).stop();
  }

  @Override
  public void because(String reason) {
    reasons.add(reason);
  }

  @Override
  public void hold(Slot slot) {
    held.add(slot);
  }

  @Override
  public void created(ByteString resourceMeta) {
    handle.complete(resourceMeta);
  }

  @Override
  public void report(AttemptReport report) {
    if (TaskReports.isFinal(report)) {
      end.complete(report);
    } else {
      progress.add(report);
      reasons.add(report.getReason());
    }
  }

  @Override
  public void stopDelayed(String reason, Instant due) {
    throw new AssertionError("An agent's job has no reason to delay its stop: " + reason);
  }

  @Override
  public void giveUp(AttemptReport failure) {
    givenUp.complete(failure);
  }
}
