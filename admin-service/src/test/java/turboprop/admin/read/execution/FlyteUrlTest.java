package turboprop.admin.read.execution;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.admin.base.error.InvalidRequest;

class FlyteUrlTest {
  @ParameterizedTest
  @CsvSource({
    "o,              '',    -1, OUTPUTS, ''",
    "i/x,            '',    -1, INPUTS,  x",
    "n0/d,           n0,    -1, DECK,    ''",
    "n0/o/o0,        n0,    -1, OUTPUTS, o0",
    "n0/2/i,         n0,     2, INPUTS,  ''",
    "n0/0/o/i,       n0,     0, OUTPUTS, i",
    "o/i,            o,     -1, INPUTS,  ''",
    "7/o/7,          7,     -1, OUTPUTS, 7",
    "a%2Fb%20%2B/o,  a/b +, -1, OUTPUTS, ''"
  })
  void isReadAndWrittenBack(
      String path, String node, int attempt, FlyteUrl.Part part, String variable) {
    String text = "flyte://v1/p/d/e/" + path;
    FlyteUrl url = FlyteUrl.parse(text);

    assertThat(url.execution().getName()).isEqualTo("e");
    assertThat(url.node()).isEqualTo(node);
    assertThat(url.attempt().orElse(-1)).isEqualTo(attempt);
    assertThat(url.part()).isEqualTo(part);
    assertThat(url.variable()).isEqualTo(variable);
    assertThat(url).hasToString(text);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "d",
        "n0",
        "n0/x",
        "n0/o/",
        "/o",
        "n0/0/d",
        "n0/d/x",
        "n0/-1/o",
        "n0/o/a/b",
        "%zz/o",
        "n0/99999999999/o"
      })
  void anythingElseIsRefused(String path) {
    assertThatThrownBy(() -> FlyteUrl.parse("flyte://v1/p/d/e/" + path))
        .isInstanceOf(InvalidRequest.class);
  }
}
