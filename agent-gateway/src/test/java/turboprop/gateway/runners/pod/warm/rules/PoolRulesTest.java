package turboprop.gateway.runners.pod.warm.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.gateway.runners.pod.warm.rules.PoolRules.PodLoad;
import turboprop.gateway.runners.pod.warm.rules.PoolRules.PoolDemand;

class PoolRulesTest {
  private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
  private static final PoolRules RULES = new PoolRules(3, 2, Duration.ofSeconds(60));
  private static final PodLoad STARTING = new PodLoad(Optional.empty(), 0, NOW, false);
  private static final PodLoad RETIRED = new PodLoad(Optional.of(NOW), 1, NOW, true);

  private static PodLoad pod(int running, int secondsSinceUse) {
    return new PodLoad(
        Optional.of(NOW.minusSeconds(600)), running, NOW.minusSeconds(secondsSinceUse), false);
  }

  private static Optional<PodLoad> chosen(PodLoad... pods) {
    return RULES.choose(List.of(pods), pod -> pod);
  }

  @Test
  void packsAttemptsSoThatSparePodsFallIdle() {
    assertThat(chosen(pod(0, 1), pod(1, 9), pod(2, 0))).contains(pod(1, 9));
    assertThat(chosen(pod(0, 9), pod(0, 1), pod(0, 5))).contains(pod(0, 1));
    assertThat(chosen(pod(2, 0), STARTING, RETIRED)).isEmpty();
  }

  @Test
  void growsWithTheQueueUpToTheBound() {
    assertThat(RULES.needsPod(List.of(), 0)).isFalse();
    assertThat(RULES.needsPod(List.of(), 1)).isTrue();
    assertThat(RULES.needsPod(List.of(pod(2, 0), STARTING), 2)).isFalse();
    assertThat(RULES.needsPod(List.of(pod(2, 0), STARTING), 3)).isTrue();
    assertThat(RULES.needsPod(List.of(RETIRED), 1)).isTrue();
    assertThat(RULES.needsPod(List.of(pod(2, 0), STARTING, RETIRED), 100)).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
      # running, seconds since use, waiting, others wait, seconds since a resize, retires
      0, 59, 0, false, 99, false
      0, 60, 0, false,  0, true
      0,  0, 0, true,   0, true
      0, 99, 1, false, 99, false
      1, 99, 0, false, 99, false
      0,  0, 5, true,   9, false
      0,  0, 5, true,  10, true
      2,  0, 5, true,  10, false
      """)
  void retiresPod(
      int running, int unused, int waiting, boolean othersWait, int resized, boolean retires) {
    var demand = new PoolDemand(waiting, othersWait, NOW.minusSeconds(resized));
    assertThat(RULES.retires(pod(running, unused), demand, NOW)).isEqualTo(retires);
  }

  @Test
  void keepsAStartingPodUnlessOnlyOthersNeedItsRoom() {
    assertThat(RULES.retires(STARTING, new PoolDemand(0, false, NOW), NOW)).isFalse();
    assertThat(RULES.retires(STARTING, new PoolDemand(1, true, Instant.EPOCH), NOW)).isFalse();
    assertThat(RULES.retires(STARTING, new PoolDemand(0, true, NOW), NOW)).isTrue();
  }

  @Test
  void retiresAnOldPodHoweverBusy() {
    Instant later = NOW.plus(PoolRules.MAX_AGE);
    assertThat(RULES.retires(pod(2, 0), new PoolDemand(9, false, later), later)).isTrue();
  }
}
