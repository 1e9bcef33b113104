package turboprop.sandbox.migration;

import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.core.Identifier;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class LineageTest {
  private static final Version FIRST = version("first", 10);
  private static final Version SECOND = version("second", 20);
  private static final Version THIRD = version("third", 30);
  private static final List<Version> SOURCE = List.of(FIRST, SECOND, THIRD);

  @Test
  void handsOutEachVersionOnceAndInOrder() {
    var lineage = new Lineage(SOURCE, List.of());
    assertThat(lineage.take()).isEqualTo(FIRST);
    assertThat(SOURCE).filteredOn(it -> lineage.isWaiting(it.id())).containsExactly(SECOND, THIRD);
    assertThat(lineage.isWaiting(version("unknown", 0).id())).isFalse();
  }

  @Test
  void aCopyCountsByItsPlaceInTheSourceAndNotByWhenItWasMade() {
    var lineage = new Lineage(SOURCE, List.of(version("second", 99)));
    assertThat(SOURCE).filteredOn(lineage::isInTarget).containsExactly(SECOND);
    assertThat(SOURCE).filteredOn(lineage::isSuperseded).containsExactly(FIRST);
  }

  @Test
  void aVersionThatOnlyTheTargetHasCountsByItsDate() {
    var lineage = new Lineage(SOURCE, List.of(version("own", 25)));
    assertThat(SOURCE).filteredOn(lineage::isSuperseded).containsExactly(FIRST, SECOND);
  }

  private static Version version(String name, long second) {
    return new Version(
        Identifier.newBuilder().setVersion(name).build(), Instant.ofEpochSecond(second));
  }
}
