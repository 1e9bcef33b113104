package turboprop.admin.launch.schedule;

import com.google.rpc.Code;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.core.Vertx;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jboss.logging.Logger;
import turboprop.admin.base.api.ErrorStatuses;
import turboprop.admin.base.api.ScheduleGuard;
import turboprop.admin.base.job.BackgroundJob;
import turboprop.admin.base.job.BackgroundJobs;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.admin.catalog.registry.DueSchedule;
import turboprop.admin.catalog.registry.ScheduleStore;
import turboprop.admin.launch.launcher.ExecutionLauncher;
import turboprop.admin.launch.launcher.Initiator;
import turboprop.runtime.config.Configuration;

/**
 * Launches the ticks that are due, on every replica. A slow schedule delays no other. A tick is
 * launched before it is marked as done, so a crash can only repeat the launch. The repeat is
 * refused, because the execution's name is derived from the tick.
 */
@Singleton
final class ScheduleRunner {
  private static final Logger LOG = Logger.getLogger(ScheduleRunner.class);

  private static final Duration INTERVAL = Duration.ofSeconds(1);
  private static final int MAX_IN_FLIGHT = 8;
  private static final int MAX_DOUBLINGS = 6;
  private static final String METRIC = "turboprop.admin.schedule_ticks";

  private static final Set<Integer> MAY_PASS =
      Set.of(Code.UNAVAILABLE_VALUE, Code.INTERNAL_VALUE, Code.RESOURCE_EXHAUSTED_VALUE);

  private enum TickResult {
    LAUNCHED,
    SKIPPED,
    REFUSED,
    POSTPONED
  }

  private final ScheduleStore schedules;
  private final ExecutionLauncher launcher;
  private final ScheduleGuard guard;
  private final Vertx vertx;
  private final MeterRegistry meters;
  private final ScheduleSettings settings;
  private final AtomicInteger inFlight = new AtomicInteger();
  private final BackgroundJob rounds;

  ScheduleRunner(
      ScheduleStore schedules,
      ExecutionLauncher launcher,
      ScheduleGuard guard,
      Vertx vertx,
      MeterRegistry meters,
      Configuration configuration,
      BackgroundJobs jobs) {
    this.schedules = schedules;
    this.launcher = launcher;
    this.guard = guard;
    this.vertx = vertx;
    this.meters = meters;
    this.settings = ScheduleSettings.read(configuration);
    this.rounds = jobs.every(INTERVAL, "look for schedules that are due", this::round);
  }

  void start(@Observes StartupEvent event) {
    List.of(TickResult.values()).forEach(outcome -> count(outcome, 0));
  }

  private Uni<Void> round() {
    return schedules
        .claim(MAX_IN_FLIGHT - inFlight.get())
        .invoke(claims -> claims.forEach(this::takeUp))
        .replaceWithVoid();
  }

  private void takeUp(DueSchedule due) {
    inFlight.incrementAndGet();
    vertx
        .executeBlocking(() -> tickToLaunch(due), false)
        .chain(tick -> launch(due, tick))
        .onFailure()
        .recoverWithUni(
            failure -> postpone(due, ErrorStatuses.of("A schedule", failure).getMessage()))
        .eventually(this::makeRoom)
        .subscribe()
        .with(
            done -> {},
            failure ->
                LOG.debugf(
                    failure,
                    "The claim of %s is left to lapse",
                    IdentifierRules.describe(due.plan())));
  }

  private Tick tickToLaunch(DueSchedule due) {
    var time = due.timetable().resumeFrom(due.pending(), due.now(), settings.maxCatchUp());
    if (time.isAfter(due.pending())) {
      LOG.warnf(
          "The schedule of %s is more than %d ticks behind: dropping those from %s until %s",
          IdentifierRules.describe(due.plan()), settings.maxCatchUp(), due.pending(), time);
    }
    return new Tick(due.plan(), time);
  }

  private Uni<Void> launch(DueSchedule due, Tick tick) {
    return Uni.createFrom()
        .item(() -> new Initiator("", guard.check(due.plan().getProject(), due.claims())))
        .chain(
            initiator ->
                launcher.create(tick.request(due.schedule().getKickoffTimeInputArg()), initiator))
        .onItemOrFailure()
        .transformToUni(
            (id, failure) -> {
              if (failure != null) {
                return failed(due, tick, failure);
              }
              count(TickResult.LAUNCHED, 1);
              return schedules.advance(due, tick.time(), "");
            });
  }

  /** A refused tick is skipped, since it would be refused again. Any other failure is retried. */
  private Uni<Void> failed(DueSchedule due, Tick tick, Throwable failure) {
    var status = ErrorStatuses.of("A scheduled launch", failure);
    String error = status.getMessage().replace("\0", "");
    if (MAY_PASS.contains(status.getCode())) {
      return postpone(due, error);
    }
    if (status.getCode() == Code.ALREADY_EXISTS_VALUE) {
      count(TickResult.SKIPPED, 1);
      return schedules.advance(due, tick.time(), "");
    }
    LOG.warnf(
        "The schedule of %s lost its tick at %s: %s",
        IdentifierRules.describe(due.plan()), tick.time(), error);
    count(TickResult.REFUSED, 1);
    return schedules.advance(due, tick.time(), error);
  }

  private Uni<Void> postpone(DueSchedule due, String error) {
    count(TickResult.POSTPONED, 1);
    return schedules.postpone(
        due, Duration.ofSeconds(1L << Math.min(due.failures(), MAX_DOUBLINGS)), error);
  }

  /** Looks at once for other due schedules, and after the pace for this one's next missed tick. */
  private void makeRoom() {
    inFlight.decrementAndGet();
    rounds.nudge();
    vertx.setTimer(ScheduleStore.PACE.toMillis(), timer -> rounds.nudge());
  }

  private void count(TickResult outcome, int ticks) {
    meters.counter(METRIC, "outcome", outcome.name().toLowerCase(Locale.ROOT)).increment(ticks);
  }
}
