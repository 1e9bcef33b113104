package turboprop.workflow;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimesTest {
  @ParameterizedTest
  @CsvSource({
    "PT1.5S, 1, 500000000",
    "PT-1.5S, -1, -500000000",
    "PT-0.25S, 0, -250000000",
    "PT-2S, -2, 0"
  })
  void durationsHaveOneSign(Duration duration, long seconds, int nanos) {
    var proto =
        com.google.protobuf.Duration.newBuilder().setSeconds(seconds).setNanos(nanos).build();
    assertThat(Times.proto(duration)).isEqualTo(proto);
    assertThat(Times.duration(proto)).isEqualTo(duration);
  }

  @ParameterizedTest
  @CsvSource({
    "0001-01-01T00:00:00Z, true",
    "0000-12-31T23:59:59Z, false",
    "1969-12-31T23:59:59.5Z, true",
    "9999-12-31T23:59:59.999999999Z, true",
    "+10000-01-01T00:00:00Z, false"
  })
  void timestampsCoverTheYearsThatPythonDoes(Instant instant, boolean valid) {
    assertThat(Times.instant(Times.timestamp(instant))).isEqualTo(instant);
    assertThat(Times.isValid(Times.timestamp(instant))).isEqualTo(valid);
  }
}
