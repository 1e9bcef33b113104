package turboprop.admin.catalog.timetable;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;

/** A schedule that is accepted always has a next tick. */
public final class CronFuzzer {
  private static final Instant START = Instant.parse("2025-03-30T00:59:30Z");

  private CronFuzzer() {}

  public static void fuzzerTestOneInput(byte[] data) {
    Recurrence ticks;
    try {
      ticks = Cron.parse(new String(data, UTF_8));
    } catch (IllegalArgumentException refused) {
      return;
    }
    Instant first = ticks.after(START, START);
    assertThat(first).isAfter(START);
    assertThat(ticks.after(first, START)).isAfter(first);
  }
}
