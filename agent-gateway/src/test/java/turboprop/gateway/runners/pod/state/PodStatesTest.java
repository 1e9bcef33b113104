package turboprop.gateway.runners.pod.state;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.gateway.runners.pod.Manifests.attempt;
import static turboprop.gateway.runners.pod.Manifests.parse;

import flyteidl.core.TaskExecution.Phase;
import flyteidl.core.TaskLog;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.Volume;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.gateway.runners.pod.kind.PodKind;
import turboprop.gateway.runners.pod.kind.ResourceRetention;
import turboprop.runtime.config.Configuration;
import turboprop.v1.AttemptReport;

/** Made-up states, for the rules that no history of {@link KubeletHistoriesTest} reaches. */
class PodStatesTest {
  private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");
  private static final PodStates STATES = PodStates.read(Configuration.parse("test.yaml", "{}"));

  /**
   * A pod of some shape, from words: {@code main=1/Error@10} has exited at second 10, {@code
   * main=running} runs, any other {@code main=Reason} waits, {@code deleted@10} was deleted then,
   * {@code !Reason} is a disruption, and {@code Failed/Evicted} is the phase and its reason.
   */
  private static Pod pod(String shape, String words) {
    String raw =
        "initContainers: [{name: turboprop-download}, {name: side, restartPolicy: Always}, {name: main}], containers: ";
    String spec =
        switch (shape) {
          case "raw" -> raw + "[{name: turboprop-upload}]";
          case "meshed" -> raw + "[{name: turboprop-upload}, {name: proxy}]";
          case "single" -> "containers: [{name: main}]";
          default -> "containers: [{name: main}, {name: side}]";
        };
    Pod pod =
        parse(
            """
            metadata: {name: pod, namespace: ns, creationTimestamp: '%s', annotations: {%s: main, %s: '%s'}}
            spec: {restartPolicy: Never, nodeName: node, %s}
            status: {phase: Pending}
            """
                .formatted(
                    START,
                    PodMetadata.PRIMARY,
                    PodMetadata.PRIMARY_DECIDES,
                    Set.of("single", "sidecar").contains(shape),
                    spec),
            Pod.class);
    for (String word : words.split(" +")) {
      String[] parts = word.split("[=/@]");
      String at =
          START
              .plusSeconds(word.contains("@") ? Long.parseLong(parts[parts.length - 1]) : 0)
              .toString();
      if (word.contains("=")) {
        String state =
            parts[1].equals("running")
                ? "running: {}"
                : parts.length == 2
                    ? "waiting: {reason: %s}".formatted(parts[1])
                    : "terminated: {exitCode: %s, reason: %s, finishedAt: '%s'}"
                        .formatted(parts[1], parts[2], at);
        pod.getStatus()
            .getContainerStatuses()
            .add(
                parse("{name: %s, state: {%s}}".formatted(parts[0], state), ContainerStatus.class));
      } else if (word.startsWith("deleted")) {
        pod.getMetadata().setDeletionTimestamp(Instant.parse(at).plusSeconds(30).toString());
        pod.getMetadata().setDeletionGracePeriodSeconds(30L);
      } else if (word.startsWith("!")) {
        pod.getStatus()
            .getConditions()
            .add(
                parse(
                    "{type: DisruptionTarget, status: 'True', reason: %s, lastTransitionTime: '%s'}"
                        .formatted(parts[0].substring(1), at),
                    PodCondition.class));
      } else if (word.equals("unscheduled")) {
        pod.getSpec().setNodeName(null);
      } else {
        pod.getStatus().setPhase(parts[0]);
        pod.getStatus().setReason(parts.length > 1 ? parts[1] : null);
      }
    }
    return pod;
  }

  static String text(ResourceState verdict) {
    if (verdict instanceof ResourceState.Settling) {
      return "settling";
    }
    if (verdict instanceof ResourceState.Unfinished unfinished) {
      return unfinished.progress().getPhase()
          + unfinished
              .reviewAt()
              .map(at -> " until " + Duration.between(START, at).toSeconds())
              .orElse("");
    }
    if (verdict instanceof ResourceState.Crashed crashed) {
      return "crash " + text(crashed.failure());
    }
    return verdict instanceof ResourceState.Failed failed ? text(failed.failure()) : "completed";
  }

  private static String text(AttemptReport failure) {
    return (failure.getRecoverable() ? "" : "permanent ")
        + failure.getError().getKind()
        + " "
        + failure.getError().getCode();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
      # shape; state; second; verdict; stopped
      single; unscheduled; 9999; QUEUED; false
      single; main=ContainerCreating; 9999; INITIALIZING; false
      single; main=ErrImagePull; 9999; INITIALIZING; false
      single; main=ImagePullBackOff; 179; INITIALIZING until 180; false
      single; main=ImagePullBackOff; 180; USER ContainersNotReady|ImagePullBackOff; false
      single; main=InvalidImageName; -5; permanent USER ContainersNotReady|InvalidImageName; false
      single; main=CreateContainerConfigError; 0; permanent USER ContainersNotReady|CreateContainerConfigError; false
      single; main=CreateContainerError; 10; INITIALIZING until 180; false
      single; main=CreateContainerError; 200; permanent USER ContainersNotReady|CreateContainerError; false
      single; main=RunContainerError; 0; SYSTEM ContainersNotReady|RunContainerError; false
      single; Running main=running; 0; RUNNING; false
      single; Running main=running !PreemptionByScheduler; 0; RUNNING; false
      single; Running main=0/Completed@5; 9; completed; true
      single; Succeeded main=0/Completed@5; 9; completed; true
      single; Succeeded main=0/OOMKilled@5; 9; USER OOMKilled; true
      single; Failed main=137/OOMKilled@5; 9; USER OOMKilled; true
      single; Running main=1/Error@5; 34; settling; true
      single; Running main=1/Error@5; 35; crash USER Error; true
      single; Failed/Terminated main=1/Error@5; 9; SYSTEM Interrupted; true
      single; main=RegistryUnavailable; 10; INITIALIZING until 180; false
      single; Failed main=1/Error@5; 9; crash USER Error; true
      single; Failed main=137/Error@5; 9; SYSTEM Interrupted; true
      single; Failed main=247/Error@5; 9; SYSTEM Interrupted; true
      single; Failed/Evicted main=143/Error@5; 9; SYSTEM Evicted; true
      single; Failed/Evicted main=0/Completed@5; 9; SYSTEM Evicted; true
      single; Failed/NodeShutdown; 9; SYSTEM Interrupted; true
      single; Failed/OutOfcpu; 9; SYSTEM OutOfcpu; true
      single; Failed/DeadlineExceeded main=137/Error@5; 9; USER DeadlineExceeded; true
      single; Failed; 9; SYSTEM Interrupted; true
      single; Failed main=143/Error@5 !TerminationByKubelet; 9; SYSTEM Interrupted; true
      single; Succeeded main=0/Completed@5 !TerminationByKubelet@5; 9; SYSTEM Interrupted; true
      single; Succeeded main=0/Completed@5 !TerminationByKubelet@6; 9; completed; true
      single; Running main=running deleted@5; 9; SYSTEM UnexpectedObjectDeletion; false
      single; Running main=running deleted@5 !EvictionByEvictionAPI; 9; SYSTEM Evicted; false
      single; Succeeded main=0/Completed@6 deleted@5; 9; SYSTEM UnexpectedObjectDeletion; true
      single; Failed main=143/Error@5 deleted@5; 9; SYSTEM UnexpectedObjectDeletion; true
      single; Failed main=143/Error@4 deleted@6; 9; SYSTEM UnexpectedObjectDeletion; true
      single; Failed main=241/Error@4 deleted@6; 9; SYSTEM UnexpectedObjectDeletion; true
      single; Failed main=143/Error@4; 9; crash USER Error; true
      single; Succeeded main=0/Completed@5 deleted@5; 9; completed; true
      single; Failed main=1/Error@4 deleted@5; 9; crash USER Error; true
      sidecar; Running main=0/Completed@5 side=running; 9; completed; false
      sidecar; Running main=running side=1/Error@5; 9; RUNNING; false
      sidecar; Failed main=0/Completed@5 side=137/Error@36 deleted@6; 40; completed; true
      both; Running main=0/Completed@5 side=running; 9; RUNNING; false
      both; Running main=running side=2/Error@5; 9; settling; false
      both; Running main=running side=2/Error@5; 10; crash USER Error; false
      both; main=running side=ImagePullBackOff; 180; USER ContainersNotReady|ImagePullBackOff; false
      both; Succeeded main=0/Completed@5 side=0/Completed@6; 9; completed; true
      raw; turboprop-download=running main=PodInitializing; 9; INITIALIZING; false
      raw; turboprop-download=1/Error@5 main=PodInitializing; 35; crash SYSTEM DownloadFailed; true
      raw; turboprop-download=0/Completed@500 main=ImagePullBackOff; 501; INITIALIZING until 680; false
      raw; turboprop-download=0/Completed@5 side=1/Error@6 main=running; 9; RUNNING; false
      raw; main=0/Completed@5 turboprop-upload=running; 9; RUNNING; false
      raw; Failed main=3/Error@5 turboprop-upload=PodInitializing; 9; crash USER Error; true
      raw; Failed main=0/Completed@5 turboprop-upload=1/Error@6; 9; crash SYSTEM UploadFailed; true
      raw; Succeeded main=0/Completed@5 side=137/Error@9 turboprop-upload=0/Completed@6; 9; completed; true
      meshed; Running main=0/Completed@5 turboprop-upload=0/Completed@6 proxy=running; 9; completed; false
      """)
  void mapsState(String shape, String state, int second, String verdict, boolean stopped) {
    assertThat(text(STATES.judge(pod(shape, state), START.plusSeconds(second)))).isEqualTo(verdict);
    assertThat(ContainerStates.haveStopped(pod(shape, state))).isEqualTo(stopped);
  }

  @Test
  void aPodThatOutgrewItsOwnDiskSpendsTheUsersRetries() {
    Pod pod = pod("single", "Failed/Evicted");
    pod.getStatus()
        .setMessage("Pod ephemeral local storage usage exceeds the total limit of containers 1Gi.");
    assertThat(text(STATES.judge(pod, START))).isEqualTo("USER Evicted");
  }

  @Test
  void anEventGivesAwayAnEvictionThatLooksLikeASuccess() {
    Pod pod = pod("single", "Succeeded main=0/Completed@5");
    assertThat(DiskEvictions.canHappenTo(pod)).isFalse();
    pod.getSpec().getVolumes().add(parse("{name: v, emptyDir: {sizeLimit: 1Mi}}", Volume.class));
    assertThat(DiskEvictions.canHappenTo(pod)).isTrue();

    var event = new Event();
    event.setReason("Evicted");
    event.setMessage("Usage of EmptyDir volume \"v\" exceeds the limit \"1Mi\".");
    event.setFirstTimestamp(START.plusSeconds(5).toString());
    assertThat(DiskEvictions.among(List.of(event), pod).map(PodStatesTest::text))
        .contains("USER Evicted");
    event.setFirstTimestamp(START.plusSeconds(6).toString());
    assertThat(DiskEvictions.among(List.of(event), pod)).isEmpty();
  }

  @Test
  void aContainerThatAWebhookAddedIsNotWaitedFor() {
    Pod pod = pod("both", "Running main=0/Completed@5 side=running");
    assertThat(((ResourceState.Unfinished) STATES.judge(pod, START)).progress().getReason())
        .endsWith("to exit: side");
    pod.getMetadata().getAnnotations().put(PodMetadata.AWAITED, "main");
    assertThat(text(STATES.judge(pod, START))).isEqualTo("completed");
  }

  @Test
  void aKubeletThatIsSlowToLoadASecretIsNotTheUsersFault() {
    Pod pod = pod("single", "main=CreateContainerConfigError");
    var waiting = pod.getStatus().getContainerStatuses().get(0).getState().getWaiting();
    waiting.setMessage("failed to sync secret cache: timed out waiting for the condition");
    assertThat(text(STATES.judge(pod, START))).isEqualTo("INITIALIZING until 180");
    assertThat(text(STATES.judge(pod, START.plusSeconds(180)))).startsWith("SYSTEM");
  }

  @ParameterizedTest
  @CsvSource({
    "turboprop-secret-0, 60, permanent USER ContainersNotReady|FailedMount",
    // The Secret may have come since, and the image may be slow to pull.
    "turboprop-secret-0, 32, INITIALIZING",
    "the-pods-own, 60, INITIALIZING"
  })
  void onlyATasksOwnSecretMustBeMountedInTime(String volume, int lastSeen, String verdict) {
    Pod pod = pod("single", "main=ContainerCreating");
    pod.getSpec()
        .getVolumes()
        .add(parse("{name: %s, secret: {secretName: db}}".formatted(volume), Volume.class));
    var warning = new Event();
    warning.setReason("FailedMount");
    warning.setLastTimestamp(START.plusSeconds(lastSeen).toString());
    warning.setMessage(
        "MountVolume.SetUp failed for volume \"%s\" : references non-existent secret key: word"
            .formatted(volume));
    var seen = PodObservations.NONE.withWarning(Optional.of(warning));
    assertThat(text(STATES.judge(pod, seen, START.plusSeconds(60)))).isEqualTo(verdict);
  }

  @ParameterizedTest
  @CsvSource({
    "side=1/Error@600, USER ContainersNotReady|CrashLoopBackOff",
    "side=ImagePullBackOff, USER ContainersNotReady|ImagePullBackOff",
    "side=CreateContainerError, permanent USER ContainersNotReady|CreateContainerError"
  })
  void anObstacleAfterASlowPullGetsItsWholeGracePeriodOnce(String state, String verdict) {
    Pod stuck = pod("raw", state);
    PodObservations seen =
        PodObservations.NONE
            .withState(pod("raw", "turboprop-download=ImagePullBackOff"), START)
            .withState(stuck, START.plusSeconds(600))
            .withState(pod("raw", "side=ContainerCreating"), START.plusSeconds(610))
            .withState(stuck, START.plusSeconds(620));
    assertThat(text(STATES.judge(stuck, seen, START.plusSeconds(620))))
        .isEqualTo("INITIALIZING until 780");
    assertThat(text(STATES.judge(stuck, seen, START.plusSeconds(780)))).isEqualTo(verdict);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
      # pod; its node's Ready since second 100; out of service; the second at which it is given up
      Running main=running; True; false; never
      Running main=running; True; true; never
      Running main=running; Unknown; false; 400
      Running main=running; False; false; 400
      Running main=running; Unknown; true; now
      main=ContainerCreating; Unknown; false; 400
      Running main=running deleted@5; True; false; 335
      Running main=running deleted@200; Unknown; false; 400
      Running main=0/Completed@5; Unknown; true; never
      """)
  void givesAPodUp(String state, String ready, boolean outOfService, String second) {
    Node node =
        parse(
            "{spec: {taints: [{key: node.kubernetes.io/%s}]}, status: {conditions: [{type: Ready, status: '%s', lastTransitionTime: '%s'}]}}"
                .formatted(
                    outOfService ? "out-of-service" : "unreachable", ready, START.plusSeconds(100)),
            Node.class);
    assertThat(
            PodLoss.of(pod("single", state), NodeHealth.of(node), Duration.ofMinutes(5))
                .map(
                    it ->
                        it.isDue(START) ? "now" : "" + Duration.between(START, it.at()).toSeconds())
                .orElse("never"))
        .isEqualTo(second);
  }

  @Test
  void aPodWithNoGracePeriodOfItsOwnIsNotDeletedByForce() {
    Pod pod = pod("single", "Running main=running deleted@5");
    pod.getMetadata().setDeletionGracePeriodSeconds(0L);
    pod.getSpec().setTerminationGracePeriodSeconds(0L);
    assertThat(PodLoss.of(pod, NodeHealth.PRESUMED_WELL, Duration.ofMinutes(5)).map(PodLoss::at))
        .contains(START.plusSeconds(335));
  }

  @Test
  void thePendingTimeoutEndsOnlyPodsThatHaveNotStarted() {
    PodStates states =
        PodStates.read(
            Configuration.parse("test.yaml", "plugins: {k8s: {pod-pending-timeout: 1m}}"));
    assertThat(text(states.judge(pod("single", "main=ImagePullBackOff"), START)))
        .isEqualTo("INITIALIZING until 60");
    assertThat(text(states.judge(pod("single", "unscheduled"), START.plusSeconds(60))))
        .isEqualTo("SYSTEM PodPendingTimeout");
    assertThat(text(states.judge(pod("raw", "main=running"), START.plusSeconds(60))))
        .isEqualTo("RUNNING");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
      409; AlreadyExists; exists; ADOPT; QUEUED
      409; Conflict; Operation cannot be fulfilled on resourcequotas; RETRY; QUEUED
      -1; ''; Connection refused; RETRY; QUEUED
      500; InternalError; failed calling webhook; RETRY; QUEUED
      422; Invalid; spec.containers[0].image: Required value; NONE; permanent USER BadTaskFormat
      404; NotFound; namespaces "p-d" not found; NONE; SYSTEM NamespaceNotFound
      403; Forbidden; violates PodSecurity; NONE; USER RuntimeFailure
      403; Forbidden; error looking up service account p-d/default; RETRY_BRIEFLY; USER RuntimeFailure
      403; Forbidden; User "gateway" cannot create resource "pods"; RETRY_BRIEFLY; SYSTEM RuntimeFailure
      403; Forbidden; not yet ready to handle request; RETRY_BRIEFLY; SYSTEM RuntimeFailure
      403; Forbidden; status unknown for quota: q, resources: pods; AWAIT_QUOTA; WAITING_FOR_RESOURCES
      403; Forbidden; exceeded quota: q, requested: limits.cpu=1,pods=1, used: limits.cpu=1500m,pods=2, limited: limits.cpu=2,pods=2; AWAIT_QUOTA; WAITING_FOR_RESOURCES
      403; Forbidden; exceeded quota: q, requested: limits.memory=2Gi, used: limits.memory=0, limited: limits.memory=2000Mi; NONE; permanent USER ResourceRequestsExceedLimits
      """)
  void mapsRefusal(
      int code, String reason, String message, CreateRefusal.Remedy remedy, String report) {
    CreateRefusal refusal = CreateRefusal.of(code, reason, message);
    assertThat(refusal.remedy()).isEqualTo(remedy);
    assertThat(
            refusal.report().hasError()
                ? text(refusal.report())
                : refusal.report().getPhase().name())
        .isEqualTo(report);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
      Failed main=1/Error@5; FAILED; true
      Succeeded main=0/Completed@5; FAILED; true
      Succeeded main=0/Completed@5; SUCCEEDED; false
      main=ImagePullBackOff; FAILED; false
      Failed main=1/Error@5 deleted@6; FAILED; false
      """)
  void keepsOnlyFailedPodsThatHaveStopped(String state, Phase end, boolean kept) {
    assertThat(
            new ResourceRetention(Duration.ofHours(1), Duration.ZERO)
                .keepUntil(new PodKind(STATES), pod("single", state), end, START))
        .isEqualTo(kept ? Optional.of(START.plusSeconds(3600)) : Optional.empty());
  }

  @Test
  void aTaskEndsWhenItsDecidingContainersDid() {
    assertThat(
            ContainerStates.endedBy(
                pod("sidecar", "Succeeded main=0/Completed@15 side=0/Completed@40")))
        .contains(START.plusSeconds(16));
    assertThat(ContainerStates.endedBy(pod("raw", "turboprop-download=0/Completed@2 main=running")))
        .isEmpty();
  }

  @Test
  void fillsLogLinks() {
    LogLinks links =
        LogLinks.read(
            Configuration.parse(
                "test.yaml",
                """
                plugins:
                  logs:
                    kubernetes-enabled: true
                    kubernetes-url: https://dashboard.example
                    templates:
                      - displayName: Loki
                        showWhilePending: true
                        templateUris: ['https://loki.example/{{ .PodName }}?task={{.taskID}}&from={{.podUnixStartTime}}&{{.odd}}']
                    dynamic-log-links:
                      - vscode: {displayName: Editor, templateUris: 'https://code.example/{{ .taskConfig.port }}'}
                """));
    Attempt attempt =
        attempt("template: {id: {name: 'a&b c'}, config: {link_type: vscode, port: '8080'}}");
    String loki = "https://loki.example/pod?task=a%26b%20c&from=1893456000&{{.odd}}";
    assertThat(links.of(attempt, pod("single", "unscheduled"), START))
        .map(TaskLog::getUri)
        .containsExactly(loki);
    assertThat(links.of(attempt, pod("single", "main=running"), START))
        .map(TaskLog::getUri)
        .containsExactly(
            "https://dashboard.example/#!/log/ns/pod/pod?namespace=ns",
            loki,
            "https://code.example/8080");
  }

  @ParameterizedTest
  @CsvSource({"false, false, task", "true, false, map/7", "false, true, map/7"})
  void anElementHasTheMapPluginsLinksIfItIsLegacyOrTheyAreChosen(
      boolean legacy, boolean chosen, String uri) {
    String yaml =
        """
        propeller: {array-node-config: {use-map-plugin-logs: %s}}
        plugins:
          logs: {templates: {templateUris: task}}
          k8s-array: {logs: {config: {templates: {templateUris: 'map/{{.subtaskExecutionIndex}}'}}}}
        """;
    LogLinks links = LogLinks.read(Configuration.parse("test.yaml", yaml.formatted(chosen)));
    Attempt task = attempt("appendsIndex: " + legacy);
    var element =
        new Attempt(
            task.execution(),
            task.id().toBuilder().setElement(7).build(),
            task.launch(),
            task.template());

    assertThat(links.of(element, pod("single", "main=running"), START))
        .map(TaskLog::getUri)
        .containsExactly(uri);
  }
}
