package turboprop.workflow;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;

class TextTest {
  @Test
  void keepsBothEnds() {
    assertThat(Text.shorten("start" + "x".repeat(99) + "close", 17)).isEqualTo("start [...] close");
    assertThat(Text.shorten("short", 5)).isEqualTo("short");
  }

  @Test
  void staysWithinAnyLimitAndSplitsNoCharacter() {
    for (int limit = 0; limit < 45; limit++) {
      String shortened = Text.shorten("🛩".repeat(20), limit);
      assertThat(shortened.length()).isLessThanOrEqualTo(limit);
      assertThat(StandardCharsets.UTF_8.newEncoder().canEncode(shortened)).isTrue();
    }
  }
}
