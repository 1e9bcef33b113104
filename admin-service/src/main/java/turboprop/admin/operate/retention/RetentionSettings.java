package turboprop.admin.operate.retention;

import java.time.Duration;
import java.util.Optional;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/** When executions expire. Without a {@code maxAge}, they never do. */
public record RetentionSettings(Optional<Duration> maxAge, Duration interval) {
  private static final Duration LONGEST = Duration.ofDays(36_500);

  public static RetentionSettings read(Configuration configuration) {
    Section section = configuration.section("turboprop.retention");
    Duration maxAge = section.duration("maxAge", Duration.ZERO);
    if (maxAge.compareTo(LONGEST) > 0) {
      throw section.invalid(
          "maxAge", "it must lie between 0, which keeps everything, and 100 years");
    }
    return new RetentionSettings(
        maxAge.isZero() ? Optional.empty() : Optional.of(maxAge),
        section.positiveDuration("interval", Duration.ofMinutes(10)));
  }
}
