package turboprop.propeller.shell;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.DynamicJobSpec;
import flyteidl.core.Identifier;
import flyteidl.core.Node;
import flyteidl.core.ResourceType;
import flyteidl.core.TaskExecution;
import flyteidl.core.TaskMetadata;
import flyteidl.core.TaskTemplate;
import flyteidl.core.TypedInterface;
import flyteidl.core.WorkflowExecution;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import turboprop.propeller.engine.Engine;
import turboprop.propeller.engine.EngineEvent;
import turboprop.propeller.engine.run.BlobJob;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.sim.Tuning;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.blob.Blobs;
import turboprop.runtime.blob.folder.FolderBlobStore;
import turboprop.runtime.machine.ContentNames;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.Topics;
import turboprop.runtime.partition.shell.EventSink;
import turboprop.state.v1.Outgoing;
import turboprop.v1.BlobRef;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.ExecutionRef;
import turboprop.v1.NodeChanged;
import turboprop.v1.TaskStatus;
import turboprop.v1.Transition;

/** Runs a dynamic task on the real shell, its threads and a blob folder that can be taken away. */
@Timeout(120)
class EngineShellTest {
  private static final String CLUSTER = "c";
  private static final ExecutionRef EXECUTION = execution();
  private static final TaskTemplate TASK = task();

  private final Engine engine = new Engine(Tuning.DEFAULT);
  private final MeterRegistry meters = new SimpleMeterRegistry();
  private final Map<String, ByteString> rows = new HashMap<>();
  private final List<Transition> transitions = new ArrayList<>();
  private final Letters sink = new Letters(new LinkedBlockingQueue<>());

  /** Is asked, with the name of each call to the store, whether it fails. */
  private volatile Predicate<String> outage = call -> false;

  private FolderBlobStore folder;
  private BlobJobPool jobs;
  private EngineShell shell;
  private Execution state;

  private record Letters(BlockingQueue<EngineEvent> received) implements EventSink<EngineEvent> {
    @Override
    public String entity() {
      return "e";
    }

    @Override
    public int partition() {
      return 0;
    }

    @Override
    public void send(EngineEvent event) {
      received.add(event);
    }

    @Override
    public boolean isOpen() {
      return true;
    }
  }

  @BeforeEach
  void runTheBody(@TempDir Path root) throws Exception {
    folder = new FolderBlobStore(root);
    start();
    CompiledWorkflowClosure.Builder closure = CompiledWorkflowClosure.newBuilder();
    closure.addTasksBuilder().setTemplate(TASK);
    closure.getPrimaryBuilder().getTemplateBuilder().addNodes(node("d"));
    ExecutionEvent.Builder event = ExecutionEvent.newBuilder().setExecution(EXECUTION);
    event
        .getAcceptedBuilder()
        .setWorkflow(stored(closure.build()))
        .getInfoBuilder()
        .setRef(EXECUTION);
    receive(Topics.executions(CLUSTER), event.build());
  }

  @AfterEach
  void stop() {
    jobs.close();
    folder.close();
  }

  @Test
  void aGraphIsCompiledOnceAndLoadedAfterARestart() throws Exception {
    leaveGraph();
    restart();

    assertFinishes();
    assertThat(timings("retrieve_dynamic_spec")).isOne();
    assertThat(timings("build_dynamic_workflow")).isOne();
    assertThat(timings("dynamic_workflow_cache_hit")).isOne();
    assertThat(copyErrors()).isZero();
  }

  @Test
  void aJobWaitsOutAnOutage() throws Exception {
    AtomicInteger reads = new AtomicInteger();
    outage = call -> call.equals("read") && reads.incrementAndGet() <= 2;
    leaveGraph();

    assertFinishes();
    assertThat(reads).hasValue(3);
    assertThat(timings("retrieve_dynamic_spec")).isOne();
  }

  @Test
  void aCopyThatCannotBeStoredIsCountedAndCompiledAgain() throws Exception {
    outage = "write"::equals;
    leaveGraph();
    restart();

    assertFinishes();
    assertThat(copyErrors()).isOne();
    assertThat(timings("build_dynamic_workflow")).isEqualTo(2);
  }

  @Test
  void aCopyThatCannotBeReadIsCountedAndCompiledAgain() throws Exception {
    leaveGraph();
    NodeChanged dynamic =
        transitions.stream()
            .map(Transition::getNodeChanged)
            .filter(NodeChanged::hasDynamicWorkflow)
            .findFirst()
            .orElseThrow();
    Files.writeString(Path.of(dynamic.getDynamicWorkflow().getUri()), "\u007f is no protobuf");
    restart();

    assertFinishes();
    assertThat(copyErrors()).isOne();
    assertThat(timings("build_dynamic_workflow")).isEqualTo(2);
    assertThat(timings("dynamic_workflow_cache_hit")).isZero();
  }

  @Test
  void aRestoreDuringAnOutageFailsInTheWayThatTheRuntimeWaitsOut() {
    outage = "read"::equals;

    assertThatThrownBy(this::restart).isInstanceOf(BlobStoreUnavailable.class);
  }

  @Test
  void aRecordThatNamesNoExecutionIsRefused() {
    assertThatThrownBy(() -> shell.read(Topics.taskStatus(CLUSTER), new byte[0]))
        .hasMessageContaining("names no execution");
  }

  private void start() {
    BlobStore flaky =
        (BlobStore)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {BlobStore.class},
                (proxy, method, arguments) ->
                    outage.test(method.getName())
                        ? Uni.createFrom()
                            .failure(new BlobStoreUnavailable("away", new IOException()))
                        : method.invoke(folder, arguments));
    BlockingStore store = new BlockingStore(flaky, new Blobs(flaky), 1 << 20, meters);
    jobs = new BlobJobPool(store, 1, meters);
    shell = new EngineShell(engine, store, jobs, CLUSTER);
    state = shell.restore("e", Map.copyOf(rows)).await().atMost(Duration.ofMinutes(1));
  }

  private void restart() {
    jobs.close();
    start();
  }

  private void leaveGraph() throws Exception {
    DynamicJobSpec spec = DynamicJobSpec.newBuilder().addTasks(TASK).addNodes(node("dn0")).build();
    TaskStatus.Builder status = succeeded("d");
    status.getReportBuilder().setFutures(stored(spec));
    receive(Topics.taskStatus(CLUSTER), status.build());
  }

  private void assertFinishes() throws Exception {
    receive(Topics.taskStatus(CLUSTER), succeeded("d-0-dn0").build());
    assertThat(transitions.get(transitions.size() - 1).getExecutionChanged().getPhase())
        .isEqualTo(WorkflowExecution.Phase.SUCCEEDED);
  }

  private void receive(String topic, MessageLite record)
      throws InvalidProtocolBufferException, InterruptedException {
    decide(shell.read(topic, record.toByteArray()).event());
  }

  /** Goes on until no job is left. */
  private void decide(EngineEvent input)
      throws InvalidProtocolBufferException, InterruptedException {
    Decision<BlobJob<?>> decision = new Decision<>(Instant.EPOCH, new ContentNames(folder.root()));
    engine.onEvent(state, input, decision);
    decision.rows().forEach((row, value) -> rows.put(row, value.orElseThrow().toByteString()));
    for (Outgoing record : decision.records()) {
      if (record.getTopic().equals(Topics.TRANSITIONS)) {
        transitions.add(Transition.parseFrom(record.getValue()));
      }
    }
    for (BlobJob<?> job : decision.effects()) {
      shell.perform(job, sink);
      decide(sink.received().take());
    }
  }

  private BlobRef stored(MessageLite content) {
    return new Blobs(folder).store(content.toByteString()).await().indefinitely();
  }

  private long timings(String name) {
    return meters.get("turboprop.propeller." + name).timer().count();
  }

  private double copyErrors() {
    return meters.get("turboprop.propeller.cache_err").counter().count();
  }

  private static TaskStatus.Builder succeeded(String nodeId) {
    TaskStatus.Builder status = TaskStatus.newBuilder().setExecution(EXECUTION).setVersion(1);
    status.getAttemptBuilder().setNodeId(nodeId);
    status.getReportBuilder().setPhase(TaskExecution.Phase.SUCCEEDED);
    return status;
  }

  private static Node node(String id) {
    Node.Builder node = Node.newBuilder().setId(id);
    node.getTaskNodeBuilder().setReferenceId(TASK.getId());
    return node.build();
  }

  private static TaskTemplate task() {
    return TaskTemplate.newBuilder()
        .setId(
            Identifier.newBuilder()
                .setResourceType(ResourceType.TASK)
                .setProject("p")
                .setDomain("d")
                .setName("t")
                .setVersion("v1"))
        .setType("simulated")
        .setMetadata(TaskMetadata.getDefaultInstance())
        .setInterface(TypedInterface.getDefaultInstance())
        .build();
  }

  private static ExecutionRef execution() {
    ExecutionRef.Builder ref = ExecutionRef.newBuilder().setUid("u").setCluster(CLUSTER);
    ref.getIdBuilder().setProject("p").setDomain("d").setName("e");
    return ref.build();
  }
}
