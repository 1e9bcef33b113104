package turboprop.gateway.runners.pod.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Resources;
import io.fabric8.kubernetes.api.model.Pod;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.gateway.runners.pod.Manifests;
import turboprop.runtime.config.Configuration;

/**
 * Judges each state that a real kubelet gave a pod, by itself, as a gateway that has just taken
 * over would. {@code system-tests/rig/pod_histories.py} records them, and says what each pod does.
 */
class KubeletHistoriesTest {
  private static final PodStates STATES = PodStates.read(Configuration.parse("test.yaml", "{}"));
  private static final Duration LOST_NODE_TIMEOUT = Duration.ofMinutes(5);

  record Seen(String at, Pod pod) {}

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
      # history; its verdicts, to an hour after its last state and without those of a normal start
      succeeds; completed, stopped
      crashes; settling, stopped > crash USER Error, stopped
      succeeds-and-is-deleted; completed, stopped
      crashes-and-is-deleted; settling, stopped > crash USER Error, stopped
      out-of-memory; USER OOMKilled, stopped
      no-such-command; settling, stopped > crash USER StartError, stopped
      unpullable; SYSTEM UnexpectedObjectDeletion > SYSTEM UnexpectedObjectDeletion, stopped
      invalid-image; permanent USER ContainersNotReady|InvalidImageName
      missing-secret; permanent USER ContainersNotReady|CreateContainerConfigError
      unschedulable; SYSTEM UnexpectedObjectDeletion, stopped
      rejected; SYSTEM OutOfcpu, stopped
      past-deadline; USER DeadlineExceeded, stopped
      disk-full-exits-0; USER Evicted, stopped
      disk-full-exits-1; USER Evicted, stopped
      evicted-exits-0; SYSTEM Evicted > SYSTEM Evicted, stopped
      evicted-exits-1; SYSTEM Evicted > SYSTEM Evicted, stopped
      evicted-and-killed; SYSTEM Evicted > SYSTEM Evicted, stopped
      deleted-by-force; SYSTEM UnexpectedObjectDeletion, given up > SYSTEM UnexpectedObjectDeletion, stopped
      # The last state of these two is that of a pod that ended first. So the first verdict is committed.
      deleted-exits-0; SYSTEM UnexpectedObjectDeletion > SYSTEM UnexpectedObjectDeletion, stopped > completed, stopped
      deleted-exits-1; SYSTEM UnexpectedObjectDeletion > SYSTEM UnexpectedObjectDeletion, stopped > crash USER Error, stopped
      restarts; USER ContainersNotReady|CrashLoopBackOff
      sidecar-crashes; ''
      sidecar-never-starts; USER ContainersNotReady|CrashLoopBackOff
      sidecar-unpullable; ''
      sidecar-stays; completed > completed, stopped
      raw-succeeds; completed > completed, stopped
      raw-crashes; settling > crash USER Error, stopped
      raw-deleted-early; SYSTEM UnexpectedObjectDeletion > SYSTEM UnexpectedObjectDeletion, stopped
      reboot; SYSTEM Interrupted, stopped
      raw-reboot; SYSTEM Interrupted, stopped
      kubelet-returns; SYSTEM UnexpectedObjectDeletion > SYSTEM UnexpectedObjectDeletion, stopped > SYSTEM Interrupted, stopped
      out-of-service; SYSTEM UnexpectedObjectDeletion > SYSTEM Interrupted > SYSTEM Interrupted, given up
      unpullable-node-deleted; SYSTEM Interrupted > SYSTEM Interrupted, given up
      """)
  void judgesEveryState(String history, String expected) throws IOException {
    List<Seen> states = read(history);
    Seen last = states.get(states.size() - 1);
    List<String> verdicts = new ArrayList<>();
    states.forEach(seen -> add(verdicts, seen.pod(), Instant.parse(seen.at())));
    add(verdicts, last.pod(), Instant.parse(last.at()).plusSeconds(3600));

    assertThat(String.join(" > ", verdicts)).isEqualTo(expected);
  }

  @Test
  void theReasonSaysWhatIsMissingOrCrashing() throws IOException {
    assertThat(lastReason("missing-secret")).contains("secret \"db\" not found");
    assertThat(lastReason("sidecar-crashes")).startsWith("Sidecar side has exited");
    assertThat(lastReason("sidecar-unpullable")).startsWith("Container side is waiting");
  }

  /**
   * The state before a crash's final phase is also the one before an eviction's or a shutdown's.
   */
  @Test
  void anExitCodeWaitsForTheKubeletsReasonButNotForEver() throws IOException {
    List<Seen> states = read("crashes");
    Seen exited = states.get(states.size() - 2);
    Instant later = Instant.parse(exited.at()).plusSeconds(31);
    var end = exited.pod().getStatus().getContainerStatuses().get(0).getState().getTerminated();
    assertThat(PodStatesTest.text(STATES.judge(exited.pod(), later))).isEqualTo("crash USER Error");

    end.setExitCode(143);
    assertThat(PodStatesTest.text(STATES.judge(exited.pod(), later)))
        .isEqualTo("SYSTEM Interrupted");
    end.setExitCode(0);
    assertThat(PodStatesTest.text(STATES.judge(exited.pod(), Instant.parse(exited.at()))))
        .isEqualTo("settling");
  }

  @Test
  void aStartThatTheKubeletsEndCancelledIsNotTheUsersFault() throws IOException {
    List<Seen> states = read("no-such-command");
    Seen last = states.get(states.size() - 1);
    var end = last.pod().getStatus().getContainerStatuses().get(0).getState().getTerminated();
    end.setMessage(
        "failed to create containerd task: failed to create shim task: context canceled: unknown");
    assertThat(PodStatesTest.text(STATES.judge(last.pod(), Instant.parse(last.at()))))
        .isEqualTo("SYSTEM Interrupted");
  }

  private static void add(List<String> verdicts, Pod pod, Instant now) {
    ResourceState state = STATES.judge(pod, now);
    boolean givenUp =
        PodLoss.of(pod, NodeHealth.PRESUMED_WELL, LOST_NODE_TIMEOUT)
            .filter(loss -> loss.isDue(now))
            .isPresent();
    String verdict =
        PodStatesTest.text(state)
            + (ContainerStates.haveStopped(pod) ? ", stopped" : "")
            + (givenUp ? ", given up" : "");
    boolean isNormalStart = verdicts.isEmpty() && verdict.matches("[A-Z]+( until -?\\d+)?");
    if (!isNormalStart
        && (verdicts.isEmpty() || !verdicts.get(verdicts.size() - 1).equals(verdict))) {
      verdicts.add(verdict);
    }
  }

  private static String lastReason(String history) throws IOException {
    List<Seen> states = read(history);
    Seen last = states.get(states.size() - 1);
    var state = (ResourceState.Unfinished) STATES.judge(last.pod(), Instant.parse(last.at()));
    return state.progress().getReason();
  }

  private static List<Seen> read(String history) throws IOException {
    return Resources.readLines(Resources.getResource("kubelet/" + history + ".jsonl"), UTF_8)
        .stream()
        .map(line -> Manifests.parse(line, Seen.class))
        .toList();
  }
}
