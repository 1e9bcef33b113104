package turboprop.admin.history.recording;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jboss.logging.Logger;
import turboprop.admin.base.job.BackgroundJob;
import turboprop.admin.base.job.BackgroundJobs;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.launch.launcher.ChildExecutions;
import turboprop.admin.store.DeferredTable;
import turboprop.admin.store.DeferredTable.ClaimedRequest;
import turboprop.runtime.machine.Records;
import turboprop.runtime.machine.Topics;
import turboprop.runtime.telemetry.ExecutionLog;
import turboprop.v1.ExecutionRef;
import turboprop.v1.Transition;

/**
 * Serves the requests that need the blob store outside the recorder's transaction, so that a slow
 * or refused object holds up only the node that asked.
 */
@Singleton
class DeferredRequests {
  private static final Logger LOG = Logger.getLogger(DeferredRequests.class);
  private static final int EXECUTIONS_AT_ONCE = 6;
  private static final Duration INTERVAL = Duration.ofSeconds(2);
  private static final int NO_PARTITION = -1;
  private static final String UNKNOWN_KIND = "It has a request that only a newer Turboprop knows";

  /** Rolls back the work on a request that is no longer wanted. */
  private static final class Withdrawn extends RuntimeException {}

  private final Pool pool;
  private final AdminOutbox outbox;
  private final ChildExecutions children;
  private final LaunchPlanAnswers launchPlans;
  private final SetAsideTransitions setAside;
  private final Set<Long> busyExecutions = ConcurrentHashMap.newKeySet();
  private final AtomicLong stalled = new AtomicLong();
  private final BackgroundJob claims;
  private volatile boolean stopped;

  DeferredRequests(
      @ReactiveDataSource("admin") Pool pool,
      AdminOutbox outbox,
      ChildExecutions children,
      LaunchPlanAnswers launchPlans,
      SetAsideTransitions setAside,
      MeterRegistry meters,
      BackgroundJobs jobs) {
    this.pool = pool;
    this.outbox = outbox;
    this.children = children;
    this.launchPlans = launchPlans;
    this.setAside = setAside;
    meters.gauge("turboprop.runtime.stalled", Tags.of("service", "admin"), stalled);
    this.claims = jobs.every(INTERVAL, "serve deferred requests", this::claim);
    jobs.every(INTERVAL.multipliedBy(5), "count stalled executions", this::count);
  }

  void start(@Observes StartupEvent event, TransitionRecorder recorder) {
    recorder.onDeferral(claims::nudge);
  }

  void stop(@Observes ShutdownEvent event) {
    stopped = true;
  }

  private Uni<Void> count() {
    return DeferredTable.stalledExecutions(pool).invoke(stalled::set).replaceWithVoid();
  }

  private Uni<Void> claim() {
    int room = EXECUTIONS_AT_ONCE - busyExecutions.size();
    if (room <= 0) {
      return Uni.createFrom().voidItem();
    }
    return DeferredTable.claim(pool, Set.copyOf(busyExecutions), room)
        .invoke(requests -> requests.forEach(this::begin))
        .replaceWithVoid();
  }

  /** If even the failure cannot be stored, the claim runs out and the request is taken again. */
  private void begin(ClaimedRequest request) {
    busyExecutions.add(request.executionId());
    Uni.createFrom()
        .<Void>deferred(() -> serve(request))
        .onFailure(Withdrawn.class)
        .recoverWithNull()
        .onFailure(failure -> !stopped)
        .recoverWithUni(failure -> onFailure(request, failure))
        .eventually(
            () -> {
              busyExecutions.remove(request.executionId());
              claims.nudge();
            })
        .subscribe()
        .with(served -> {}, failure -> LOG.debug("Cannot put a request off", failure));
  }

  private Uni<Void> serve(ClaimedRequest request) {
    Transition transition = request.transition();
    if (request.ended().isEmpty()
        || (request.ended().get() && transition.hasLaunchPlansRequested())) {
      return DeferredTable.delete(pool, request.id()).replaceWithVoid();
    }
    return switch (transition.getKindCase()) {
      case CHILD_LAUNCH_REQUESTED ->
          once(
              request,
              transaction ->
                  children.childLaunchRequested(
                      transaction, request.executionId(), transition.getChildLaunchRequested()));
      case LAUNCH_PLANS_REQUESTED ->
          launchPlans
              .answer(transition)
              .chain(
                  answer ->
                      once(
                          request,
                          transaction ->
                              Uni.createFrom()
                                  .voidItem()
                                  .invoke(() -> transaction.announce(answer))));
      default -> postpone(request, UNKNOWN_KIND);
    };
  }

  /** The row is locked only at the end, so that withdrawing it never waits for the blob store. */
  private Uni<Void> once(ClaimedRequest request, Function<Transaction, Uni<Void>> work) {
    return outbox.transact(
        transaction ->
            work.apply(transaction)
                .chain(() -> DeferredTable.delete(transaction.sql(), request.id()))
                .chain(
                    wasWanted ->
                        wasWanted
                            ? Uni.createFrom().voidItem()
                            : Uni.createFrom().failure(new Withdrawn())));
  }

  private Uni<Void> onFailure(ClaimedRequest request, Throwable failure) {
    if (BatchRetrier.isOutage(failure)) {
      return postpone(request, String.valueOf(failure.getMessage()));
    }
    String key = Records.key(execution(request).getId());
    var record =
        new ConsumerRecord<>(
            Topics.TRANSITIONS,
            NO_PARTITION,
            request.id(),
            key,
            request.transition().toByteArray());
    return setAside
        .keep(record, failure)
        .chain(() -> DeferredTable.delete(pool, request.id()))
        .replaceWithVoid();
  }

  private Uni<Void> postpone(ClaimedRequest request, String cause) {
    if (!request.hasFailed()) {
      ExecutionRef execution = execution(request);
      ExecutionLog.about(
          execution, () -> LOG.warnf("%s waits: %s", Records.entity(execution), cause));
    }
    return DeferredTable.postpone(pool, request.id(), cause, INTERVAL);
  }

  private static ExecutionRef execution(ClaimedRequest request) {
    return request.transition().getExecution().getRef();
  }
}
