package turboprop.gateway.core.service;

import static java.util.stream.Collectors.toUnmodifiableMap;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import turboprop.gateway.core.attempt.AttemptEffect;
import turboprop.gateway.core.attempt.AttemptEvent;
import turboprop.gateway.core.routing.Router;
import turboprop.gateway.core.runner.AttemptRun;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.gateway.core.runner.Runner;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.core.task.TaskReports;
import turboprop.runtime.partition.shell.EventSink;
import turboprop.runtime.telemetry.Stalls;
import turboprop.runtime.thread.Threads;
import turboprop.state.v1.Placement;
import turboprop.v1.AttemptId;

/** Takes attempts to the router and the runners. */
final class AttemptDispatcher {
  private static final Duration TIMER_THREAD_IDLE = Duration.ofMinutes(1);
  private static final Duration[] WAIT_BUCKETS =
      LongStream.of(10, 100, 1000, 5000, 15_000, 60_000, 300_000, 900_000, 3_600_000, 14_400_000)
          .mapToObj(Duration::ofMillis)
          .toArray(Duration[]::new);

  private final Router router;
  private final Map<String, Runner> runners;
  private final Map<String, Timer> waits;
  private final TaskFiles files;
  private final ScheduledThreadPoolExecutor timers = Threads.scheduler("gateway-timers", 1);

  AttemptDispatcher(Router router, List<Runner> runners, TaskFiles files, MeterRegistry meters) {
    this.router = router;
    this.runners = runners.stream().collect(toUnmodifiableMap(Runner::name, runner -> runner));
    this.waits =
        runners.stream()
            .collect(toUnmodifiableMap(Runner::name, runner -> waitTimer(runner, meters)));
    this.files = files;
    timers.setKeepAliveTime(TIMER_THREAD_IDLE.toSeconds(), TimeUnit.SECONDS);
    timers.allowCoreThreadTimeOut(true);
  }

  Stalls stalls() {
    return files.stalls();
  }

  PendingStart admit(AttemptEffect.Await launch) {
    var pending = new PendingStart();
    pending.begin(
        files
            .load(launch.execution(), launch.attempt(), launch.launch())
            .chain(
                attempt ->
                    router
                        .route(attempt, pending)
                        .chain(
                            placement -> {
                              Runner runner = runner(placement);
                              return runner
                                  .reserve(attempt, placement, pending)
                                  .map(
                                      room ->
                                          new PendingStart.ReservedStart(attempt, runner, room));
                            })));
    return pending;
  }

  AttemptRun find(AttemptEffect.Find work, RunObserver observer) {
    return new DeferredRun(
        files
            .load(work.execution(), work.attempt(), work.launch())
            .chain(
                attempt ->
                    work.isPlacementLost()
                        ? stopEverywhere(attempt, observer)
                        : Uni.createFrom()
                            .item(
                                runner(work.placement())
                                    .find(attempt, work.placement(), work.handle(), observer)))
            .onFailure()
            .recoverWithItem(
                cause -> {
                  observer.report(
                      AttemptFailure.reportOf(cause).toBuilder().setStopUnconfirmed(true).build());
                  return AttemptRun.ENDED;
                })
            .subscribeAsCompletionStage());
  }

  private Uni<AttemptRun> stopEverywhere(Attempt attempt, RunObserver observer) {
    return Uni.join()
        .all(runners.values().stream().map(runner -> runner.stopUnrecorded(attempt)).toList())
        .andCollectFailures()
        .invoke(() -> observer.report(TaskReports.aborted()))
        .replaceWith(AttemptRun.ENDED);
  }

  AttemptReporter reporter(AttemptId id, EventSink<AttemptEvent> sink, Runnable onHandleLost) {
    return new AttemptReporter(id, sink, timers, onHandleLost);
  }

  void recordWait(Placement placement, long nanos) {
    Timer timer = waits.get(placement.getRunner());
    if (timer != null) {
      timer.record(Duration.ofNanos(nanos));
    }
  }

  private Runner runner(Placement placement) {
    Runner runner = runners.get(placement.getRunner());
    if (runner == null) {
      throw new AttemptFailure(
          TaskReports.permanentSystemFailure(
              "RunnerNotFound", "This gateway has no runner '" + placement.getRunner() + "'"));
    }
    return runner;
  }

  private static Timer waitTimer(Runner runner, MeterRegistry meters) {
    return Timer.builder("turboprop.gateway.attempt.wait")
        .description("From an attempt's arrival until it starts")
        .tag("runner", runner.name())
        .serviceLevelObjectives(WAIT_BUCKETS)
        .register(meters);
  }

  /** A run whose template may still be loading. Calls reach it in order, once it exists. */
  private static final class DeferredRun implements AttemptRun {
    private CompletionStage<AttemptRun> run;

    DeferredRun(CompletionStage<AttemptRun> run) {
      this.run = run;
    }

    @Override
    public void stop() {
      then(AttemptRun::stop);
    }

    @Override
    public void detach() {
      then(AttemptRun::detach);
    }

    @Override
    public void release() {
      then(AttemptRun::release);
    }

    private synchronized void then(Consumer<AttemptRun> call) {
      run = run.whenComplete((found, never) -> call.accept(found));
    }
  }
}
