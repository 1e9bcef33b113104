package turboprop.workflow;

import com.google.protobuf.Timestamp;
import java.time.Duration;
import java.time.Instant;

/** Converts between protobuf's times and the JDK's, and compares them. */
public final class Times {
  private static final int NANOS_PER_SECOND = 1_000_000_000;
  private static final long FIRST_SECOND = Instant.parse("0001-01-01T00:00:00Z").getEpochSecond();
  private static final long LAST_SECOND = Instant.parse("9999-12-31T23:59:59Z").getEpochSecond();
  private static final long SECONDS_IN_10_000_YEARS = 315_576_000_000L;

  /** Far enough to be never, and near enough for every clock and column. */
  private static final Duration LONGEST_WAIT = Duration.ofDays(365_000);

  private Times() {}

  public static Instant instant(Timestamp timestamp) {
    return Instant.ofEpochSecond(timestamp.getSeconds(), timestamp.getNanos());
  }

  public static Timestamp timestamp(Instant instant) {
    return Timestamp.newBuilder()
        .setSeconds(instant.getEpochSecond())
        .setNanos(instant.getNano())
        .build();
  }

  public static Duration duration(com.google.protobuf.Duration duration) {
    return Duration.ofSeconds(duration.getSeconds(), duration.getNanos());
  }

  /** Protobuf wants seconds and nanos of one sign, where the JDK keeps nanos positive. */
  public static com.google.protobuf.Duration proto(Duration duration) {
    long seconds = duration.getSeconds();
    int nanos = duration.getNano();
    if (seconds < 0 && nanos > 0) {
      seconds++;
      nanos -= NANOS_PER_SECOND;
    }
    return com.google.protobuf.Duration.newBuilder().setSeconds(seconds).setNanos(nanos).build();
  }

  /** The end of a wait. A negative wait counts as none, and a very long one as 1,000 years. */
  public static Timestamp after(Timestamp start, Duration wait) {
    Duration bounded = wait.compareTo(LONGEST_WAIT) > 0 ? LONGEST_WAIT : wait;
    return wait.isNegative() ? start : timestamp(instant(start).plus(bounded));
  }

  public static boolean isAfter(Timestamp one, Timestamp other) {
    return instant(one).isAfter(instant(other));
  }

  public static Duration between(Timestamp start, Timestamp end) {
    return Duration.between(instant(start), instant(end));
  }

  /** Whether it lies in the years 1 to 9999, the range that protobuf and Python share. */
  public static boolean isValid(Timestamp timestamp) {
    long seconds = timestamp.getSeconds();
    int nanos = timestamp.getNanos();
    return seconds >= FIRST_SECOND
        && seconds <= LAST_SECOND
        && nanos >= 0
        && nanos < NANOS_PER_SECOND;
  }

  /** Whether it is at most 10,000 years either way, which is protobuf's range. */
  public static boolean isValid(com.google.protobuf.Duration duration) {
    long seconds = duration.getSeconds();
    int nanos = duration.getNanos();
    return seconds >= -SECONDS_IN_10_000_YEARS
        && seconds <= SECONDS_IN_10_000_YEARS
        && nanos > -NANOS_PER_SECOND
        && nanos < NANOS_PER_SECOND;
  }
}
