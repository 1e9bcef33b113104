package turboprop.gateway.runners.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.gateway.runners.agent.FakeAgent.header;
import static turboprop.gateway.runners.agent.Trial.eventually;
import static turboprop.gateway.runners.agent.Trial.until;

import com.google.protobuf.ByteString;
import flyteidl.admin.CreateTaskRequest;
import flyteidl.admin.ExecuteTaskSyncRequest;
import flyteidl.admin.ExecuteTaskSyncResponse;
import flyteidl.admin.Resource;
import flyteidl.admin.TaskExecutionMetadata;
import flyteidl.core.Container;
import flyteidl.core.KeyValuePair;
import flyteidl.core.LiteralMap;
import flyteidl.core.TaskExecution.Phase;
import flyteidl.core.TaskLog;
import flyteidl.core.TaskNodeOverrides;
import io.grpc.Status;
import io.grpc.netty.GrpcSslContexts;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import turboprop.gateway.core.task.AttemptPaths;
import turboprop.v1.AgentDeployment;
import turboprop.v1.Data;
import turboprop.v1.LaunchAttempt;
import turboprop.v1.RunSettings;
import turboprop.workflow.types.Literals;

/** Tasks on an agent that behaves. */
class AgentTasksTest extends AgentStory {
  private static final Resource NO_OUTPUTS =
      Resource.newBuilder().setPhase(Phase.SUCCEEDED).build();

  @Test
  void aSyncCallSendsItsHeaderAndOneInputsMessageAndWritesNoFile() {
    startAll();
    Trial trial = launch("call");
    assertThat(trial.output()).isEqualTo(42);
    assertThat(trial.progress).isEmpty();
    assertThat(subject.calls.remove())
        .map(ExecuteTaskSyncRequest::getPartCase)
        .containsExactly(
            ExecuteTaskSyncRequest.PartCase.HEADER, ExecuteTaskSyncRequest.PartCase.INPUTS);
    assertThat(folder.resolve("metadata")).doesNotExist();
  }

  @Test
  void streamedOutputsAreMerged() {
    subject.onCall = () -> List.of(header(NO_OUTPUTS), part("o0", 1), part("o1", 2));
    startAll();
    assertThat(launch("call").outcome().getOutputs().getInline().getLiteralsMap())
        .containsOnlyKeys("o0", "o1");
  }

  @Test
  void aMappedTypeIsSyncIfItsListingSaysSo() {
    pluginOptions = "agentForTaskTypes: [{call: subject}]";
    startAll();
    assertThat(launch("call").output()).isEqualTo(42);
    assertThat(subject.creates).isEmpty();
  }

  @Test
  void createCarriesTheAttemptsWholeIdentityAndFilledArguments() {
    startAll();
    LiteralMap inputs = LiteralMap.newBuilder().putLiterals("x", Literals.of(7)).build();
    Container container =
        Container.newBuilder()
            .addCommand("{{.inputs.x}}")
            .addArgs("{{.inputs.x}}")
            .addArgs("{{.input}}")
            .build();
    Trial trial =
        launch(
            LaunchAttempt.newBuilder()
                .setTemplate(task("job").setContainer(container))
                .setInputs(Data.newBuilder().setInline(inputs))
                .setMaxAttempts(3)
                .setInterruptible(true)
                .setOverrides(TaskNodeOverrides.newBuilder().setContainerImage("other"))
                .setSettings(
                    RunSettings.newBuilder()
                        .setNamespace("p-d")
                        .addEnvs(KeyValuePair.newBuilder().setKey("K").setValue("v"))));
    assertThat(trial.output()).isEqualTo(42);

    CreateTaskRequest create = subject.creates.remove();
    Container sent = create.getTemplate().getContainer();
    assertThat(create.getInputs()).isEqualTo(inputs);
    assertThat(List.of(sent.getCommand(0), sent.getArgs(0))).containsExactly("{{.inputs.x}}", "7");
    assertThat(Path.of(sent.getArgs(1))).hasBinaryContent(inputs.toByteArray());
    TaskExecutionMetadata metadata = create.getTaskExecutionMetadata();
    assertThat(metadata.getTaskExecutionId().getNodeExecutionId().getNodeId()).isEqualTo("n0-0-n1");
    assertThat(metadata.getMaxAttempts()).isEqualTo(3);
    assertThat(metadata.getInterruptible()).isTrue();
    assertThat(metadata.getOverrides().getContainerImage()).isEqualTo("other");
    assertThat(metadata.getEnvironmentVariablesMap()).containsEntry("K", "v");
    assertThat(subject.gets.remove().getOutputPrefix()).isEqualTo(create.getOutputPrefix());
    assertThat(subject.deletes).isEmpty();
  }

  @Test
  void newMessagesAndLinksAreReportedWithinAPhase() {
    startAll();
    Trial trial = runningJob();
    TaskLog link = TaskLog.newBuilder().setName("console").build();
    subject.onGet =
        () -> FakeAgent.RUNNING.toBuilder().setMessage("halfway").addLogLinks(link).build();
    trial.awaitReason("halfway");
    assertThat(trial.progress).anyMatch(report -> report.getLogsList().contains(link));
  }

  @Test
  void absentOutputsAreReadFromTheJobsFiles() {
    startAll();
    Trial trial = runningJob();
    String file = AttemptPaths.of(store.root(), trial.attempt).outputs();
    store
        .write(file, part("o0", 5).getOutputs().toByteString())
        .await()
        .atMost(Duration.ofMinutes(1));
    subject.onGet = () -> NO_OUTPUTS;
    assertThat(trial.output()).isEqualTo(5);
    assertThat(failureOf(launch("job").outcome())).isEqualTo("USER retryable OutputsNotFound");
  }

  @Test
  void deleteIsRepeatedUntilItIsAcknowledged() {
    AtomicInteger refusals = new AtomicInteger(3);
    subject.onDelete =
        () -> {
          if (refusals.getAndDecrement() > 0) {
            throw Status.INTERNAL.asRuntimeException();
          }
        };
    startAll();
    Trial trial = runningJob();
    trial.stop();
    assertThat(trial.outcome().getPhase()).isEqualTo(Phase.ABORTED);
    assertThat(subject.deletes)
        .hasSize(4)
        .allMatch(delete -> delete.getResourceMeta().toStringUtf8().equals("job"));
  }

  @Test
  void aJobIsDeletedIfItsAttemptIsStoppedOrLostDuringCreate() {
    subject.gate = new CompletableFuture<>();
    startAll();
    Trial stopped = launch("job");
    Trial lost = launch("job");
    until(() -> subject.creates.size() == 2);
    stopped.stop();
    eventually(lost.run).detach();
    subject.gate.complete(true);
    assertThat(stopped.outcome().getPhase()).isEqualTo(Phase.ABORTED);
    until(() -> subject.deletes.size() == 2);
    assertThat(subject.gets).isEmpty();
  }

  @Test
  void aJobThatEndedUnseenKeepsItsResultWhenItIsStopped() {
    startAll();
    Trial lost = runningJob();
    eventually(lost.run).detach();
    subject.onGet = () -> FakeAgent.SUCCEEDED;

    Trial found = takeOver(lost);
    found.stop();

    assertThat(found.output()).isEqualTo(42);
    assertThat(subject.deletes).isEmpty();
  }

  @Test
  void aJobCancelledWhereItRanSaysSo() {
    subject.onGet = () -> FakeAgent.RUNNING.toBuilder().setPhase(Phase.ABORTED).build();
    startAll();

    assertThat(launch("job").outcome().getAbortedElsewhere()).isTrue();
  }

  @Test
  void aJobWhoseHandleWasNeverStoredIsDeleted() {
    startAll();
    Trial trial = runningJob();
    eventually(trial.run).detach();
    eventually(trial.run).discard();
    until(() -> subject.deletes.size() == 1);
  }

  @Test
  void anotherGatewayResumesFromTheHandle() {
    subject.onCreate = () -> ByteString.copyFromUtf8("the one job");
    startAll();
    Trial first = runningJob();
    eventually(first.run).detach();
    agents.close();

    subject.listing();
    startGateway();
    Trial second = takeOver(first);
    subject.onGet = () -> FakeAgent.SUCCEEDED;
    assertThat(second.output()).isEqualTo(42);
    assertThat(subject.creates).hasSize(1);
    assertThat(subject.deletes).isEmpty();
    assertThat(subject.gets)
        .allMatch(get -> get.getResourceMeta().toStringUtf8().equals("the one job"));
  }

  @Test
  void startsBeyondTheLimitWaitAndAStoppedCallFreesItsPlace() {
    ownOptions = "maxStartsInFlight: 1";
    subject.gate = new CompletableFuture<>();
    startAll();
    Trial first = launch("call");
    until(() -> subject.calls.size() == 1);
    Trial second = launch("call");
    second.awaitReason("free call to agent 'subject'");
    assertThat(launch("good-call").output()).isEqualTo(42);
    assertThat(subject.calls).hasSize(1);

    first.stop();
    assertThat(first.outcome().getPhase()).isEqualTo(Phase.ABORTED);
    until(() -> subject.calls.size() == 2);
    subject.gate.complete(true);
    assertThat(second.output()).isEqualTo(42);
  }

  @Test
  void theWriteRateAppliesToEachDeploymentSeparately() {
    rates = "writeRateLimiter: {qps: 0.001, burst: 2}";
    startAll();
    assertThat(Stream.of(launch("call"), launch("call"))).allMatch(trial -> trial.output() == 42);
    launch("call").awaitReason("rate limit");
    assertThat(subject.calls).hasSize(2);
  }

  @Test
  void manyJobsShareFewCalls() {
    ownOptions = "maxStartsInFlight: 4, maxPollsInFlight: 2";
    CompletableFuture<Resource> answer = new CompletableFuture<>();
    subject.onGet = answer::join;
    startAll();
    List<Trial> trials = Stream.generate(() -> launch("job")).limit(200).toList();
    until(
        () -> trials.stream().allMatch(trial -> trial.handle.isDone()) && subject.gets.size() >= 2);
    assertThat(launch("good-job").output()).isEqualTo(42);
    assertThat(subject.gets).hasSize(2);

    answer.complete(FakeAgent.SUCCEEDED);
    until(() -> trials.stream().allMatch(trial -> trial.end.isDone()));
    assertThat(trials).allMatch(trial -> trial.end.join().getPhase() == Phase.SUCCEEDED);
    assertThat(meters.get("turboprop.agent.jobs").tag("agent", "subject").gauge().value()).isZero();
    assertThat(
            meters
                .get("turboprop.agent.calls")
                .tags("agent", "subject", "method", "CreateTask")
                .timer()
                .count())
        .isEqualTo(200);
  }

  @Test
  void tlsIsTheDefaultAndChecksTheCertificate() throws Exception {
    Path certificate = folder.resolve("agent.crt");
    SslContext tls = selfSigned(certificate);
    subject.start(server -> server.sslContext(tls));
    subjectOptions = "defaultServiceConfig: '{\"loadBalancingConfig\": [{\"pick_first\": {}}]}'";
    startGateway();
    awaitSubject(AgentDeployment.State.UNREACHABLE);
    assertThat(described("subject").getLastError()).containsIgnoringCase("certif");
    agents.close();

    ownOptions = "trustedCertificates: '" + certificate + "'";
    startGateway();
    assertThat(launch("call").output()).isEqualTo(42);
  }

  private SslContext selfSigned(Path certificateFile) throws Exception {
    Path keys = folder.resolve("keys.p12");
    String options =
        "-genkeypair -alias a -keyalg EC -dname CN=agent -ext san=ip:127.0.0.1 -storepass password -keystore";
    ProcessBuilder keytool = new ProcessBuilder(System.getProperty("java.home") + "/bin/keytool");
    keytool.command().addAll(List.of(options.split(" ")));
    keytool.command().add(keys.toString());
    if (keytool.start().waitFor() != 0) {
      throw new IOException("keytool failed");
    }
    char[] password = "password".toCharArray();
    KeyStore keyStore = KeyStore.getInstance(keys.toFile(), password);
    X509Certificate certificate = (X509Certificate) keyStore.getCertificate("a");
    Files.write(certificateFile, certificate.getEncoded());
    return GrpcSslContexts.configure(
            SslContextBuilder.forServer((PrivateKey) keyStore.getKey("a", password), certificate))
        .build();
  }

  private static ExecuteTaskSyncResponse part(String name, long value) {
    return ExecuteTaskSyncResponse.newBuilder()
        .setOutputs(LiteralMap.newBuilder().putLiterals(name, Literals.of(value)))
        .build();
  }
}
