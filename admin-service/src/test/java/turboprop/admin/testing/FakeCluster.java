package turboprop.admin.testing;

import static org.awaitility.Awaitility.await;

import com.google.protobuf.InvalidProtocolBufferException;
import flyteidl.admin.Execution;
import flyteidl.admin.WorkflowExecutionGetRequest;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.RowSet;
import io.vertx.mutiny.sqlclient.Tuple;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.history.recording.TransitionRecorder;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.machine.Records;
import turboprop.runtime.machine.Topics;
import turboprop.runtime.topic.Publisher;
import turboprop.runtime.topic.TopicSetup;
import turboprop.state.v1.Launch;
import turboprop.state.v1.Outgoing;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.Transition;

/**
 * Plays a cluster's part: has executions, tells admin their {@link TransitionScript} and hears its
 * answers.
 */
@Singleton
public class FakeCluster {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final String INSERT =
      """
      insert into admin.executions
        (uid, project, domain, name, launch, inputs, cluster, created_at, updated_at, deadline, mode,
         principal, launch_entity, launch_project, launch_domain, launch_name, launch_version,
         workflow_project, workflow_domain, workflow_name, workflow_version, spec, notifications,
         takes_place, phase)
      values ($1, $2, $3, $4, $5, $6, $7, to_timestamp($8), now(), now(), 0, 'ada', 'launch_plan',
        $2, $3, 'plan', '1', $2, $3, 'flow', '1', '', '', false, 'UNDEFINED')
      """;

  private final Pool pool;
  private final Publisher publisher;
  private final TransitionRecorder recorder;
  private final AdminClient client;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final Set<ExecutionEvent> heard = new LinkedHashSet<>();

  FakeCluster(
      @ReactiveDataSource("admin") Pool pool,
      Publisher publisher,
      TransitionRecorder recorder,
      AdminClient client,
      TopicSetup topics,
      PlatformSettings platform) {
    this.pool = pool;
    this.publisher = publisher;
    this.recorder = recorder;
    this.client = client;
    topics.ensureCluster(TransitionScript.CLUSTER);
    String topic = Topics.executions(TransitionScript.CLUSTER);
    consumer =
        new KafkaConsumer<>(
            Map.of(
                "bootstrap.servers", platform.bootstrapServers(), "auto.offset.reset", "earliest"),
            new ByteArrayDeserializer(),
            new ByteArrayDeserializer());
    consumer.assign(
        consumer.partitionsFor(topic).stream()
            .map(partition -> new TopicPartition(topic, partition.partition()))
            .toList());
  }

  public static void until(Callable<Boolean> condition) {
    await().atMost(TIMEOUT).pollInterval(Duration.ofMillis(10)).pollInSameThread().until(condition);
  }

  /** An execution that has been handed to the cluster, with the input x = 1. */
  public TransitionScript execution() {
    return execution("stories");
  }

  public TransitionScript execution(String project) {
    TransitionScript script = new TransitionScript(project, "e" + UUID.randomUUID());
    Launch launch =
        Launch.newBuilder()
            .setAccepted(ExecutionAccepted.newBuilder().setInfo(script.info()))
            .build();
    sql(
        INSERT,
        script.info().getRef().getUid(),
        project,
        script.id().getDomain(),
        script.id().getName(),
        Stored.bytes(launch),
        Stored.bytes(TransitionScript.data(1)),
        TransitionScript.CLUSTER,
        (double) TransitionScript.EPOCH_SECONDS);
    return script;
  }

  /** Records the stories' news as one batch, as any replica of admin might. */
  public void record(TransitionScript... stories) {
    record(Arrays.stream(stories).flatMap(script -> script.news().stream()).toList());
  }

  public void record(List<Transition> transitions) {
    recorder.record(transitions).await().atMost(TIMEOUT);
  }

  /** Sends the story's news through Kafka. */
  public void publish(TransitionScript script) {
    send(script.news().stream().map(Records::of).toList());
  }

  public void send(List<Outgoing> records) {
    publisher.send(records).await().atMost(TIMEOUT);
  }

  public Execution seen(TransitionScript script) {
    return client
        .admin()
        .getExecution(WorkflowExecutionGetRequest.newBuilder().setId(script.id()).build());
  }

  /** Waits for this many different answers to the execution, and gives all that have come. */
  public List<ExecutionEvent> answers(TransitionScript script, int count) {
    until(() -> answersSoFar(script).size() >= count);
    return answersSoFar(script);
  }

  public RowSet<Row> sql(String statement, Object... parameters) {
    return pool.preparedQuery(statement).execute(Tuple.from(parameters)).await().atMost(TIMEOUT);
  }

  private List<ExecutionEvent> answersSoFar(TransitionScript script) {
    for (var record : consumer.poll(Duration.ofMillis(5))) {
      try {
        heard.add(ExecutionEvent.parseFrom(record.value()));
      } catch (InvalidProtocolBufferException e) {
        throw new AssertionError(e);
      }
    }
    List<ExecutionEvent> answers = new ArrayList<>(heard);
    answers.removeIf(event -> !event.getExecution().equals(script.info().getRef()));
    return answers;
  }

  @PreDestroy
  void close() {
    consumer.close();
  }
}
