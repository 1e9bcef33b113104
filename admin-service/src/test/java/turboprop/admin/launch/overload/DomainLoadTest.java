package turboprop.admin.launch.overload;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DomainLoadTest {
  private static final long SECOND = 1_000_000_000;

  private final DomainLoad load = new DomainLoad(new OverloadSettings(10, 20, 1, 100, 200), 0);

  @Test
  void aBurstPassesAndThenTheRate() {
    assertThat(passed(50, 0)).isEqualTo(20);
    assertThat(load.take(0)).contains(OverloadLimit.RATE);
    assertThat(passed(50, SECOND / 2)).isEqualTo(5);
    assertThat(passed(50, 100 * SECOND)).isEqualTo(20);
  }

  @Test
  void itCountsAtFirstAndThenOnlyAfterAWhileOrNearALimit() {
    assertThat(load.needsCount(0)).isTrue();
    load.counted(new DomainLoad.Count(97, 97), 0);
    assertThat(passed(2, 0)).isEqualTo(2);
    assertThat(load.needsCount(9 * SECOND)).isFalse();
    assertThat(load.needsCount(10 * SECOND)).isTrue();
    assertThat(passed(1, 0)).isEqualTo(1);
    assertThat(load.needsCount(0)).isTrue();
  }

  @Test
  void aBacklogIsRefusedWithoutCountingEachTime() {
    load.counted(new DomainLoad.Count(100, 100), 0);
    assertThat(load.take(0)).contains(OverloadLimit.QUEUED);
    assertThat(load.needsCount(SECOND / 2)).isFalse();
    assertThat(load.needsCount(SECOND)).isTrue();

    load.counted(new DomainLoad.Count(0, 200), SECOND);
    assertThat(load.take(SECOND)).contains(OverloadLimit.UNFINISHED);
    load.counted(new DomainLoad.Count(99, 199), 2 * SECOND);
    assertThat(load.take(2 * SECOND)).isEmpty();
  }

  private long passed(int tries, long now) {
    return IntStream.range(0, tries).filter(i -> load.take(now).isEmpty()).count();
  }
}
