package turboprop.gateway.runners.pod.warm;

import static java.util.Objects.requireNonNull;

import flyteidl.core.TaskExecution.Phase;
import flyteidl.core.TaskLog;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.runner.AttemptRun;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.AttemptPaths;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.pod.spec.PodFactory;
import turboprop.gateway.runners.pod.state.PodLoss;
import turboprop.gateway.runners.pod.state.ResourceState;
import turboprop.gateway.runners.pod.warm.rules.TaskEnding;
import turboprop.gateway.runners.pod.warm.rules.WarmTask;
import turboprop.gateway.runners.pod.warm.worker.WorkerAnswer;
import turboprop.gateway.runners.pod.warm.worker.WorkerClient;
import turboprop.gateway.runners.pod.warm.worker.WorkerProgram;
import turboprop.runtime.blob.LogPage;
import turboprop.v1.AttemptReport;

/**
 * Follows one attempt in a worker, and starts it there unless the worker knows it. The worker says
 * how the task ended, and the pod's state decides if the worker cannot. Runs on the loop.
 */
final class WarmRun implements AttemptRun {
  /** Most stops are over by then, and need no status of their own. */
  private static final Duration USUAL_STOP = Duration.ofSeconds(2);

  /** A worker that is this much too slow to stop a task has its pod deleted. */
  private static final Duration STOP_MARGIN = Duration.ofSeconds(10);

  private final WarmContext context;
  private final Attempt attempt;
  private final String id;
  private final RunObserver observer;
  private final WarmLog log;

  private @Nullable WarmWorker worker;
  private Cancellable listener = RunnerLoop.NOTHING;
  private Cancellable step = RunnerLoop.NOTHING;
  private Cancellable preparation = RunnerLoop.NOTHING;
  private final List<Cancellable> stopSteps = new ArrayList<>();

  private List<String> notes = List.of();
  private Optional<TaskLog> logLink = Optional.empty();
  private Optional<TaskEnding> ending = Optional.empty();
  private boolean workerIsTerminating;
  private boolean storingLog;
  private boolean hasPlace = true;
  private boolean stopping;
  private boolean concluded;
  private boolean closed;

  WarmRun(WarmContext context, Attempt attempt, RunObserver observer) {
    this.context = context;
    this.attempt = attempt;
    this.id = AttemptPaths.fingerprint(attempt);
    this.observer = observer;
    this.log =
        new WarmLog(context, attempt, offset -> ask(offset, offset).map(Optional::orElseThrow));
  }

  /** The worker has counted the attempt already. */
  void start(WarmWorker reserved) {
    follow(reserved, this::launch);
  }

  void adopt(WarmWorker adopted) {
    adopted.takePlace();
    follow(adopted, this::watch);
  }

  @Override
  public void stop() {
    context
        .loop()
        .execute(
            () -> {
              stopping = true;
              review();
            });
  }

  @Override
  public void detach() {
    context
        .loop()
        .execute(
            () -> {
              if (!closed) {
                worker().handOver();
                close();
                worker().forgetAttempt();
              }
            });
  }

  /** The worker also stops a task that was given up for lost, if it can still be reached. */
  @Override
  public void release() {
    context
        .loop()
        .execute(
            () -> {
              if (closed) {
                return;
              }
              if (ending.isEmpty()) {
                worker().retire();
              }
              close();
              Uni<?> released =
                  worker().status().stopped()
                      ? Uni.createFrom().voidItem()
                      : worker().call("release", request()).onFailure().invoke(worker()::retire);
              released
                  .subscribe()
                  .with(done -> worker().forgetAttempt(), cause -> worker().forgetAttempt());
            });
  }

  private void follow(WarmWorker chosen, Runnable first) {
    worker = chosen;
    listener = chosen.listen(this::review);
    first.run();
    review();
  }

  private void launch() {
    Uni<JsonObject> request = context.cluster().prepare(attempt).map(this::startRequest);
    CompletableFuture<JsonObject> prepared = request.subscribeAsCompletionStage();
    // The store may refuse the inputs for ever, which must not hold up a stop.
    preparation = () -> prepared.cancel(false);
    if (!stopSteps.isEmpty()) {
      preparation.cancel();
    }
    step =
        Uni.createFrom()
            .completionStage(prepared.copy())
            .emitOn(context.loop())
            .subscribe()
            .with(this::send, this::onUnprepared);
  }

  private void send(JsonObject request) {
    step = callThenWatch("start", request);
    reportProgress();
  }

  /** An earlier owner may yet start the task, so the worker is told that it never shall. */
  private void onUnprepared(Throwable cause) {
    if (stopSteps.isEmpty()) {
      observer.giveUp(AttemptFailure.reportOf(cause));
      stopping = true;
    }
    step = callThenWatch("stop", request());
  }

  private Cancellable callThenWatch(String action, JsonObject request) {
    return worker().callUntilAnswered(action, request, it -> it).subscribe().with(done -> watch());
  }

  private void watch() {
    if (!concluded) {
      step =
          ask(LogPage.startOf(log.stored()), log.stored())
              .subscribe()
              .with(answer -> answer.ifPresentOrElse(this::onAnswer, this::launch));
    }
  }

  private Uni<Optional<WorkerAnswer>> ask(long from, long known) {
    JsonObject request = request().put("from", from).put("known", known);
    return worker().callUntilAnswered("watch", request, WorkerAnswer::parse);
  }

  private void onAnswer(WorkerAnswer answer) {
    notes = answer.notes();
    ending = answer.ending();
    if (ending.isEmpty()) {
      reportProgress();
      step = log.store(answer).emitOn(context.loop()).subscribe().with(done -> watch());
      return;
    }
    workerIsTerminating = answer.terminating();
    // Kubernetes would blame any later end of this container on the memory limit.
    if (answer.hadOomKill() || answer.terminating()) {
      worker().retire();
    }
    stopSteps.forEach(Cancellable::cancel);
    freePlace();
    storingLog = true;
    step =
        log.finish(answer)
            .subscribe()
            .with(
                link -> {
                  logLink = link;
                  storingLog = false;
                  review();
                });
  }

  private void review() {
    if (concluded || storingLog) {
      return;
    }
    WorkerStatus pod = worker().status();
    Optional<TaskEnding> known =
        ending.or(() -> pod.pod().flatMap(it -> TaskEnding.leftIn(it, id)));
    if (known.isPresent() && !known.get().wasStopped()) {
      conclude(outcome(known.get()), Optional.empty());
    } else if (known.isPresent() || pod.stopped()) {
      concludeStop(pod, known);
    } else if (pod.doubt().isPresent()) {
      conclude(
          withArtifacts(stopping ? TaskReports.aborted() : pod.failure().orElseThrow()),
          pod.doubt());
    } else if (stopping || pod.failure().isPresent()) {
      stopTask(pod);
    } else if (pod.outlook().isPresent()) {
      reportProgress();
    }
  }

  /** If the worker stopped the task because it is exiting, the pod's state will say why. */
  private void concludeStop(WorkerStatus pod, Optional<TaskEnding> known) {
    if (stopping || pod.failure().isPresent()) {
      AttemptReport cause = stopping ? TaskReports.aborted() : pod.failure().orElseThrow();
      conclude(withArtifacts(cause), Optional.empty());
    } else if (!workerIsTerminating) {
      conclude(outcome(known.orElseThrow()), Optional.empty());
    }
  }

  private void stopTask(WorkerStatus pod) {
    if (stopSteps.isEmpty()) {
      Cancellable deletion = context.loop().after(STOP_MARGIN, worker()::deletePod);
      stopSteps.add(deletion);
      stopSteps.add(
          worker()
              .callUntilAnswered("stop", request(), it -> it)
              .subscribe()
              .with(
                  done -> {
                    deletion.cancel();
                    awaitGracePeriod();
                  }));
      preparation.cancel();
    }
    if (stopping) {
      pod.outlook().ifPresent(loss -> announceDelay(loss.meanwhile(), loss.at()));
    } else {
      reportProgress();
    }
  }

  private void awaitGracePeriod() {
    Duration longest = WorkerProgram.grace(worker().status().pod().orElseThrow()).plus(STOP_MARGIN);
    stopSteps.add(context.loop().after(longest, worker()::deletePod));
    announceDelay(
        "Waiting for the task to stop, within its pod's grace period.",
        context.clock().instant().plus(longest));
  }

  private void announceDelay(String reason, Instant due) {
    stopSteps.add(context.loop().after(USUAL_STOP, () -> observer.stopDelayed(reason, due)));
  }

  private Uni<AttemptReport> outcome(TaskEnding end) {
    ResourceState state = end.state(log.tail());
    Uni<AttemptReport> report;
    if (state instanceof ResourceState.Failed failed) {
      report = withArtifacts(failed.failure());
    } else if (state instanceof ResourceState.Crashed crashed) {
      report = context.files().outcomeOfCrash(attempt, crashed.failure());
    } else {
      report = context.files().outcome(attempt);
    }
    return report.map(it -> TaskReports.endedBy(it, end.at()));
  }

  private Uni<AttemptReport> withArtifacts(AttemptReport report) {
    return context.files().withArtifacts(attempt, report).onFailure().recoverWithItem(report);
  }

  /**
   * @param doubt why the task is given up although it may still run, if it is
   */
  private void conclude(Uni<AttemptReport> result, Optional<String> doubt) {
    concluded = true;
    cancelSteps();
    if (ending.isEmpty()) {
      worker().retire();
    }
    freePlace();
    Uni<AttemptReport> report =
        result.onFailure().recoverWithItem(AttemptFailure::reportOf).map(this::completed);
    if (doubt.isPresent()) {
      // If its node returns, the kubelet must stop the task, whichever replica created the pod.
      worker().deletePod();
      observer.stopDelayed(doubt.get(), context.clock().instant().plus(TaskFiles.COPY_TIMEOUT));
      report = report.chain(it -> context.files().presumedStopped(attempt, it, doubt.get()));
    }
    step = report.subscribe().with(observer::report);
  }

  private void reportProgress() {
    AttemptReport.Builder running = completed(TaskReports.progress(Phase.RUNNING, "")).toBuilder();
    context.files().liveDeck(attempt).ifPresent(running::setDeckUri);
    worker().status().outlook().map(PodLoss::meanwhile).ifPresent(running::setReason);
    observer.report(running.build());
  }

  private AttemptReport completed(AttemptReport report) {
    String place = "In warm pod %s.".formatted(worker().access().getPod());
    AttemptReport.Builder result =
        report.toBuilder()
            .addAllNotes(notes)
            .setReason((place + " " + String.join(" ", notes)).strip());
    logLink.ifPresent(result::addLogs);
    return result.build();
  }

  private JsonObject startRequest(Pod pod) {
    List<List<String>> variables =
        WarmTask.variables(attempt, pod).entrySet().stream()
            .map(variable -> List.of(variable.getKey(), variable.getValue()))
            .toList();
    JsonObject request = request().put("argv", WarmTask.arguments(pod)).put("variables", variables);
    if (request.toBuffer().length() > WorkerClient.MAX_REQUEST_BYTES) {
      throw PodFactory.unbuildable(attempt, "its command line and variables are too long");
    }
    return request;
  }

  private JsonObject request() {
    return new JsonObject().put("id", id);
  }

  private void freePlace() {
    if (hasPlace) {
      hasPlace = false;
      worker().freePlace();
    }
  }

  private void cancelSteps() {
    step.cancel();
    stopSteps.forEach(Cancellable::cancel);
    preparation.cancel();
    listener.cancel();
  }

  private void close() {
    closed = concluded = true;
    cancelSteps();
    freePlace();
  }

  private WarmWorker worker() {
    return requireNonNull(worker);
  }
}
