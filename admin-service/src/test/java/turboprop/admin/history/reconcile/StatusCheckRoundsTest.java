package turboprop.admin.history.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class StatusCheckRoundsTest {
  private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

  private final StatusCheckRounds rounds = new StatusCheckRounds();

  @Test
  void aFewExecutionsAreCheckedOnceInARound() {
    rounds.begin(List.of(1L, 2L), START);

    assertThat(rounds.take(START)).containsExactly(1L, 2L);
    assertThat(rounds.take(START)).isEmpty();
    assertThat(rounds.isNextDue(START.plusSeconds(19))).isFalse();
    assertThat(rounds.isNextDue(START.plusSeconds(20))).isTrue();
  }

  @Test
  void manyAreCheckedAtABoundedRateThatALossRaisesForAWhile() {
    rounds.begin(LongStream.range(0, 100_000).boxed().toList(), START);
    assertThat(rounds.take(START)).hasSize(20);

    rounds.noteLoss(START);
    assertThat(rounds.take(START)).hasSize(500).startsWith(20L);
    assertThat(rounds.take(START.plusSeconds(300))).hasSize(20);
    assertThat(rounds.isNextDue(START.plusSeconds(300))).isFalse();
  }
}
