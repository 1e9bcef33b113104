package turboprop.admin.history.cloudevent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.testing.TransitionScript.data;
import static turboprop.admin.testing.TransitionScript.report;
import static turboprop.admin.testing.TransitionScript.task;

import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import flyteidl.core.NodeExecution;
import flyteidl.core.TaskExecution;
import flyteidl.core.WorkflowExecution.Phase;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.test.junit.QuarkusTest;
import io.vertx.core.json.JsonObject;
import io.vertx.mutiny.sqlclient.Pool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.catalog.registry.VersionStore;
import turboprop.admin.history.recording.TransitionRecorder;
import turboprop.admin.testing.FakeCluster;
import turboprop.admin.testing.TopicReader;
import turboprop.admin.testing.TransitionScript;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.machine.Records;
import turboprop.runtime.machine.Topics;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.Transition;

@QuarkusTest
class CloudEventRelayTest {
  private final FakeCluster fakeCluster;
  private final TopicReader topicReader;
  private final AdminOutbox outbox;
  private final TransitionRecorder recorder;
  private final PlatformSettings platform;
  private final HistoryLookup lookup;

  CloudEventRelayTest(
      FakeCluster fakeCluster,
      TopicReader topicReader,
      AdminOutbox outbox,
      TransitionRecorder recorder,
      PlatformSettings platform,
      @ReactiveDataSource("admin") Pool pool,
      VersionStore catalog) {
    this.fakeCluster = fakeCluster;
    this.topicReader = topicReader;
    this.outbox = outbox;
    this.recorder = recorder;
    this.platform = platform;
    this.lookup = new HistoryLookup(pool, catalog, false);
  }

  @Test
  void selectedV1EventsBeginWithTheRelayAndCarryOnAfterAPause() {
    TransitionScript script = fakeCluster.execution().becomes(Phase.QUEUED);
    fakeCluster.publish(script);
    FakeCluster.until(() -> fakeCluster.seen(script).getClosure().getPhase() == Phase.QUEUED);
    List<ConsumerRecord<String, String>> seen = new ArrayList<>();
    var text = new StringDeserializer();
    Map<String, Object> reader =
        Map.of(
            "bootstrap.servers",
            platform.bootstrapServers(),
            "group.id",
            "relay-test",
            "metadata.max.age.ms",
            200,
            "auto.offset.reset",
            "earliest");
    try (var consumer = new KafkaConsumer<>(reader, text, text)) {
      consumer.subscribe(Pattern.compile("flyte-v1"));
      CloudEventRelay first = relay();
      fakeCluster.publish(script.becomes(Phase.RUNNING));
      relayUntil(first, consumer, seen, script, 1);

      script.then(task("n0", NodeExecution.Phase.RUNNING));
      fakeCluster.publish(
          script.attempt("n0", 1, report(TaskExecution.Phase.RUNNING)).succeeds(data(7)));
      relayUntil(relay(), consumer, seen, script, 3);
    }

    assertThat(seen)
        .extracting(record -> header(record, "ce_type") + " " + event(record).getString("phase"))
        .containsExactly(
            "com.flyte.resource.flyteidl.admin.WorkflowExecutionEventRequest RUNNING",
            "com.flyte.resource.flyteidl.admin.TaskExecutionEventRequest RUNNING",
            "com.flyte.resource.flyteidl.admin.WorkflowExecutionEventRequest SUCCEEDED");
    assertThat(event(seen.get(1)).getInteger("retryAttempt")).isEqualTo(1);
    assertThat(event(seen.get(2)).getJsonObject("outputData").encode())
        .contains("\"integer\":\"7\"");
    assertThat(header(seen.get(2), "ce_time")).isEqualTo("2023-11-14T22:13:25Z");
    assertThat(header(seen.get(2), "ce_specversion")).isEqualTo("1.0");
    assertThat(header(seen.get(2), "content-type")).isEqualTo("application/json");
    assertThat(seen.get(2).headers())
        .extracting(header -> header.key())
        .containsExactly(
            "ce_specversion",
            "ce_id",
            "ce_type",
            "ce_source",
            "ce_time",
            "ce_jsonschemaurl",
            "content-type");
  }

  @Test
  void eventWaitsForTheHistoryAndWhatAnImposedOutcomeVoidsIsLeftOut() {
    TransitionScript script = fakeCluster.execution().begins();
    assertThat(lookup.resolve(reads(script.all()))).isEmpty();
    fakeCluster.record(script);
    Transition imposed = impose(script, 3).get(0);
    script.then(task("n0", NodeExecution.Phase.RUNNING)).succeeds(data(1));
    List<Transition> topic = new ArrayList<>(script.all());
    topic.add(imposed);

    assertThat(topic.stream().map(t -> Records.of(t).getId())).doesNotHaveDuplicates();
    assertThat(lookup.resolve(reads(topic)).orElseThrow())
        .extracting(HistoryLookup.ResolvedTransition::transition)
        .containsExactly(topic.get(0), topic.get(1), imposed);
  }

  @Test
  void executionThatItsClusterNeverTookUpStillBeginsAsQueued() {
    assertThat(impose(fakeCluster.execution(), 2))
        .extracting(t -> t.getSequence() + " " + t.getExecutionChanged().getPhase())
        .containsExactly("1 QUEUED", "2 FAILED");
  }

  @Test
  void valueThatJsonCannotHoldIsLeftOut() {
    Struct.Builder info =
        Struct.newBuilder()
            .putFields("loss", Value.newBuilder().setNumberValue(Double.NaN).build());
    TransitionScript script =
        new TransitionScript("p", "n")
            .attempt("n0", 0, report(TaskExecution.Phase.RUNNING).setCustomInfo(info));

    assertThat(
            FlyteCloudEvent.of(script.all().get(0), EventContext.NONE, true).orElseThrow().json())
        .contains("RUNNING")
        .doesNotContain("loss");
  }

  /** What admin itself publishes as it ends the execution under this number. */
  private List<Transition> impose(TransitionScript script, long number) {
    ExecutionChanged failed = ExecutionChanged.newBuilder().setPhase(Phase.FAILED).build();
    outbox
        .transact(transaction -> recorder.end(transaction, script.info().getRef().getUid(), failed))
        .await()
        .atMost(Duration.ofMinutes(2));
    FakeCluster.until(() -> published(script).stream().anyMatch(Transition::getImposed));
    assertThat(published(script)).last().extracting(Transition::getSequence).isEqualTo(number);
    return published(script);
  }

  private List<Transition> published(TransitionScript script) {
    return topicReader
        .read(Topics.TRANSITIONS, Records.key(script.id()), Transition.getDefaultInstance())
        .toList();
  }

  private CloudEventRelay relay() {
    String yaml =
        """
        cloudEvents:
          enable: true
          kafka: {brokers: ["%s"]}
          eventsPublisher: {topicName: flyte-v1, eventTypes: [workflow, task]}
        """
            .formatted(platform.bootstrapServers());
    return new CloudEventRelay(
        CloudEventSettings.read(Configuration.parse("test", yaml)).orElseThrow(),
        platform,
        Map.of("bootstrap.servers", platform.bootstrapServers()),
        lookup,
        new SimpleMeterRegistry());
  }

  /** Gathers the story's events, without repeats. */
  private static void relayUntil(
      CloudEventRelay relay,
      KafkaConsumer<String, String> consumer,
      List<ConsumerRecord<String, String>> seen,
      TransitionScript script,
      int count) {
    relay.start();
    try {
      FakeCluster.until(
          () -> {
            for (var record : consumer.poll(Duration.ofMillis(50))) {
              if (record.key().equals(Records.key(script.id()))
                  && seen.stream().noneMatch(other -> other.value().equals(record.value()))) {
                seen.add(record);
              }
            }
            return seen.size() >= count;
          });
    } finally {
      relay.stop();
    }
  }

  private static List<HistoryLookup.PolledTransition> reads(List<Transition> transitions) {
    var nowhere = new HistoryLookup.Position(-1, -1);
    return transitions.stream().map(t -> new HistoryLookup.PolledTransition(nowhere, t)).toList();
  }

  private static JsonObject event(ConsumerRecord<String, String> record) {
    return new JsonObject(record.value()).getJsonObject("event");
  }

  private static String header(ConsumerRecord<String, String> record, String name) {
    return new String(record.headers().lastHeader(name).value(), UTF_8);
  }
}
