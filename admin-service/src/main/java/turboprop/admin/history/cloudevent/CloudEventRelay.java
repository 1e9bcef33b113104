package turboprop.admin.history.cloudevent;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.machine.Records;
import turboprop.runtime.thread.Threads;

/**
 * Reads transitions, waits until the API shows them, publishes them and only then commits its
 * offsets. After any failure it starts over from those offsets, so events repeat and are never
 * lost. It shares no thread or Kafka client, and so a destination that is away delays nothing else.
 */
final class CloudEventRelay {
  private static final Logger LOG = Logger.getLogger(CloudEventRelay.class);
  private static final Duration AFTER_FAILURE = Duration.ofSeconds(5);
  private static final Duration HISTORY_POLL_INTERVAL = Duration.ofMillis(50);
  private static final Duration TIME_TO_STOP = Duration.ofSeconds(2);

  private final CloudEventSettings settings;
  private final PlatformSettings platform;
  private final Map<String, Object> kafka;
  private final HistoryLookup history;
  private final Counter published;
  private final Counter skipped;
  private final Counter failures;
  private final Instant since = Instant.now();
  private final CountDownLatch stopped = new CountDownLatch(1);
  private final ExecutorService thread = Threads.pool("admin-cloud-events", 1);

  CloudEventRelay(
      CloudEventSettings settings,
      PlatformSettings platform,
      Map<String, Object> kafka,
      HistoryLookup history,
      MeterRegistry metrics) {
    this.settings = settings;
    this.platform = platform;
    this.kafka = kafka;
    this.history = history;
    this.published = metrics.counter("turboprop.admin.cloud.events.published");
    this.skipped = metrics.counter("turboprop.admin.cloud.events.skipped");
    this.failures = metrics.counter("turboprop.admin.cloud.events.failures");
  }

  void start() {
    thread.execute(this::run);
  }

  void stop() {
    stopped.countDown();
    thread.shutdown();
    try {
      thread.awaitTermination(TIME_TO_STOP.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    thread.shutdownNow();
  }

  private void run() {
    try {
      do {
        relayUntilFailure();
      } while (isRunningAfter(AFTER_FAILURE));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void relayUntilFailure() throws InterruptedException {
    try (TransitionSource source = new TransitionSource(kafka, platform, since)) {
      // Joining fixes where the events begin, so it must not wait for the destination.
      List<HistoryLookup.PolledTransition> batch = source.poll();
      while (!source.hasJoined() && isRunningAfter(Duration.ZERO)) {
        batch = source.poll();
      }
      try (CloudEventTopic destination = CloudEventTopic.open(settings, platform, kafka)) {
        while (isRunningAfter(Duration.ZERO) && publish(batch, destination)) {
          source.save();
          batch = source.poll();
        }
      }
    } catch (ExecutionException | RuntimeException e) {
      if (stopped.getCount() > 0) {
        failures.increment();
        LOG.warnf("Cannot publish CloudEvents to %s for now: %s", settings.topic(), e);
      }
    }
  }

  /** False if the service stops first. */
  private boolean publish(List<HistoryLookup.PolledTransition> batch, CloudEventTopic destination)
      throws ExecutionException, InterruptedException {
    Optional<List<FlyteCloudEvent>> events = onceRecorded(selected(batch)).map(this::events);
    if (events.isPresent()) {
      destination.send(events.get());
      published.increment(events.get().size());
    }
    return events.isPresent();
  }

  private List<HistoryLookup.PolledTransition> selected(
      List<HistoryLookup.PolledTransition> batch) {
    return batch.stream()
        .filter(
            read ->
                FlyteCloudEvent.subjectOf(read.transition())
                    .filter(settings.subjects()::contains)
                    .isPresent())
        .toList();
  }

  /** Empty if the service stops first. */
  private Optional<List<HistoryLookup.ResolvedTransition>> onceRecorded(
      List<HistoryLookup.PolledTransition> batch) throws InterruptedException {
    if (batch.isEmpty()) {
      return Optional.of(List.of());
    }
    Optional<List<HistoryLookup.ResolvedTransition>> resolved = Optional.empty();
    while (resolved.isEmpty() && isRunningAfter(HISTORY_POLL_INTERVAL)) {
      resolved = history.resolve(batch);
    }
    return resolved;
  }

  private List<FlyteCloudEvent> events(List<HistoryLookup.ResolvedTransition> resolved) {
    List<FlyteCloudEvent> events = new ArrayList<>();
    for (HistoryLookup.ResolvedTransition event : resolved) {
      FlyteCloudEvent.of(event.transition(), event.context(), settings.isV2())
          .ifPresentOrElse(events::add, () -> skip(event));
    }
    return events;
  }

  private void skip(HistoryLookup.ResolvedTransition event) {
    skipped.increment();
    LOG.errorf(
        "Skipped the CloudEvent for %s: it is too large, or JSON cannot hold it",
        Records.of(event.transition()).getId());
  }

  private boolean isRunningAfter(Duration pause) throws InterruptedException {
    return !stopped.await(pause.toMillis(), TimeUnit.MILLISECONDS);
  }
}
