package turboprop.runtime.telemetry;

import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.UUID;

/**
 * Derives the ids of an execution's trace from its uid. Every service arrives at the same ones, so
 * no trace context is stored or sent, and a trace survives restarts.
 */
final class TraceIds {
  private static final int RANDOM_DIGITS = 14;

  private TraceIds() {}

  static String trace(String uid) {
    return digest(uid);
  }

  /** The id of the span with this {@linkplain FinishedSpan part}. */
  static String span(String uid, String part) {
    return digest(uid + "/" + part).substring(0, 16);
  }

  /** As in W3C Trace Context, the last seven bytes of the id decide. */
  static boolean isSampled(String uid, double ratio) {
    String id = trace(uid);
    long draw = HexFormat.fromHexDigitsToLong(id.substring(id.length() - RANDOM_DIGITS));
    return draw < (long) Math.scalb(ratio, 4 * RANDOM_DIGITS);
  }

  private static String digest(String text) {
    return UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8))
        .toString()
        .replace("-", "");
  }
}
