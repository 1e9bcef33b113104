package turboprop.cli.importer;

import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.core.Identifier;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class VersionSequenceTest {
  private static final EntityVersion FIRST = version("first", 10);
  private static final EntityVersion SECOND = version("second", 20);
  private static final EntityVersion THIRD = version("third", 30);
  private static final List<EntityVersion> SOURCE = List.of(FIRST, SECOND, THIRD);

  @Test
  void handsOutEachVersionOnceAndInOrder() {
    var sequence = new VersionSequence(SOURCE, List.of());
    assertThat(sequence.take()).isEqualTo(FIRST);
    assertThat(SOURCE).filteredOn(it -> sequence.isWaiting(it.id())).containsExactly(SECOND, THIRD);
    assertThat(sequence.isWaiting(version("unknown", 0).id())).isFalse();
  }

  @Test
  void aCopyCountsByItsPlaceInTheSourceAndNotByWhenItWasMade() {
    var sequence = new VersionSequence(SOURCE, List.of(version("second", 99)));
    assertThat(SOURCE).filteredOn(sequence::isInTarget).containsExactly(SECOND);
    assertThat(SOURCE).filteredOn(sequence::isSuperseded).containsExactly(FIRST);
  }

  @Test
  void aVersionThatOnlyTheTargetHasCountsByItsDate() {
    var sequence = new VersionSequence(SOURCE, List.of(version("own", 25)));
    assertThat(SOURCE).filteredOn(sequence::isSuperseded).containsExactly(FIRST, SECOND);
  }

  private static EntityVersion version(String name, long second) {
    return new EntityVersion(
        Identifier.newBuilder().setVersion(name).build(), Instant.ofEpochSecond(second));
  }
}
