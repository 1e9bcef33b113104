package turboprop.admin.catalog.timetable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import flyteidl.admin.CronSchedule;
import flyteidl.admin.FixedRate;
import flyteidl.admin.FixedRateUnit;
import flyteidl.admin.Schedule;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimetableTest {
  // A Wednesday.
  private static final Instant START = Instant.parse("2025-01-15T10:20:30.400Z");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      * * * * *                     | 2025-01-15T10:21 2025-01-15T10:22
      */25 * ? * *                  | 2025-01-15T10:25 2025-01-15T10:50 2025-01-15T11:00
      5/30 9-10,23 * * *            | 2025-01-15T10:35 2025-01-15T23:05
      0 0 * FEB-mar Mon             | 2025-02-03T00:00 2025-02-10T00:00
      0 0 * * 6-7                   | 2025-01-18T00:00 2025-01-19T00:00 2025-01-25T00:00
      0 0 20 * fri                  | 2025-01-17T00:00 2025-01-20T00:00 2025-01-24T00:00
      0 0 31 * *                    | 2025-01-31T00:00 2025-03-31T00:00
      0 0 29 2 *                    | 2028-02-29T00:00 2032-02-29T00:00
      hours                         | 2025-01-15T11:00 2025-01-15T12:00
      @midnight                     | 2025-01-16T00:00
      weekly                        | 2025-01-19T00:00
      months                        | 2025-02-01T00:00
      @annually                     | 2026-01-01T00:00
      @every 1m30s                  | 2025-01-15T10:22 2025-01-15T10:23:30
      CRON_TZ=Asia/Kolkata 0 9 * * *| 2025-01-16T03:30
      TZ=America/New_York @daily    | 2025-01-16T05:00
      """)
  void cronTicksAt(String cron, String expected) {
    assertTicks(cron(cron, ""), START, expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      30 2 * * * | 2025-03-29T12:00:00Z | 2025-03-30T01:00 2025-03-31T00:30
      30 2 * * * | 2025-10-25T12:00:00Z | 2025-10-26T00:30 2025-10-27T01:30
      30 * * * * | 2025-03-30T00:00:00Z | 2025-03-30T00:30 2025-03-30T01:30
      30 * * * * | 2025-10-26T00:00:00Z | 2025-10-26T00:30 2025-10-26T01:30 2025-10-26T02:30
      0 2,3 * * *| 2025-03-29T12:00:00Z | 2025-03-30T01:00 2025-03-31T00:00
      """)
  void aChangeOfClocksLosesAndDoublesNoTick(String cron, String start, String expected) {
    assertTicks(cron("CRON_TZ=Europe/Berlin " + cron, ""), Instant.parse(start), expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      * * * *                | five fields
      0 0 * * ? *            | five fields
      60 * * * *             | minute '60' must be from 0 to 59
      * * L * *              | day of month 'L'
      */0 * * * *            | steps above 0
      5-1 * * * *            | upwards
      1,,2 * * * *           | is not a value
      0 0 30 2 *             | no date
      TZ=Mars/Base * * * * * | not a time zone
      @every 10ms            | whole seconds
      """)
  void wrongCronIsRefusedWithTheReason(String cron, String reason) {
    assertThatThrownBy(() -> cron(cron, ""))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void aFixedRateCountsFromTheActivation() {
    var schedule =
        Schedule.newBuilder()
            .setRate(FixedRate.newBuilder().setValue(2).setUnit(FixedRateUnit.HOUR));
    assertTicks(
        Timetable.of(schedule.build()).orElseThrow(),
        START,
        "2025-01-15T12:20:30 2025-01-15T14:20:30");
    assertThatThrownBy(() -> Timetable.of(schedule.setRate(FixedRate.getDefaultInstance()).build()))
        .hasMessageContaining("period");
  }

  @Test
  void anOffsetDelaysTheExecutionAndKeepsTheTick() {
    var timetable = cron("daily", "PT12H");
    Instant tick = timetable.first(START);

    assertThat(tick).isEqualTo("2025-01-15T00:00:00Z");
    assertThat(timetable.dueAt(tick)).isEqualTo("2025-01-15T12:00:00Z");
    assertThatThrownBy(() -> cron("daily", "-PT1H")).hasMessageContaining("offset");
  }

  @Test
  void resumingKeepsExactlyTheLatestOverdueTicks() {
    var random = new Random(7);
    for (String cron :
        List.of("* * * * *", "*/7 9-17 * * 1-5", "@every 97s", "TZ=Europe/Berlin 30 2 * * *")) {
      var timetable = cron(cron, "PT5M");
      for (int round = 0; round < 25; round++) {
        Instant pending = timetable.first(START);
        Instant now = START.plusSeconds(random.nextInt(1 << random.nextInt(8, 20)));
        int limit = random.nextInt(1, 20);
        var overdue =
            Stream.iterate(pending, tick -> !timetable.dueAt(tick).isAfter(now), timetable::after)
                .toList();

        assertThat(timetable.resumeFrom(pending, now, limit))
            .as("%s at %s with limit %d", cron, now, limit)
            .isEqualTo(overdue.size() <= limit ? pending : overdue.get(overdue.size() - limit));
      }
    }
  }

  private static void assertTicks(Timetable timetable, Instant activation, String expected) {
    var times = List.of(expected.split(" "));
    assertThat(
            Stream.iterate(timetable.first(activation), timetable::after)
                .limit(times.size())
                .map(tick -> tick.atOffset(ZoneOffset.UTC).toLocalDateTime().toString()))
        .isEqualTo(times);
  }

  private static Timetable cron(String text, String offset) {
    return Timetable.of(
            Schedule.newBuilder()
                .setCronSchedule(CronSchedule.newBuilder().setSchedule(text).setOffset(offset))
                .build())
        .orElseThrow();
  }
}
