package turboprop.admin.read.data;

import com.google.protobuf.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.runtime.blob.ExpiringUrl;

public record SignedUrl(String url, Timestamp expiresAt) {
  SignedUrl(ExpiringUrl signed) {
    this(signed.url(), Timestamp.newBuilder().setSeconds(signed.expiry().getEpochSecond()).build());
  }

  /** When a URL signed now expires. Asking for a lifetime of zero gives the longest allowed. */
  static Instant expiry(com.google.protobuf.Duration asked, Duration longest) {
    if (asked.getSeconds() < 0
        || asked.getNanos() < 0
        || asked.getSeconds() > longest.toSeconds()) {
      throw new InvalidRequest(
          "expires_in must be from 0 to %d seconds, got %d"
              .formatted(longest.toSeconds(), asked.getSeconds()));
    }
    var lifetime = Duration.ofSeconds(asked.getSeconds(), asked.getNanos());
    return Instant.now()
        .plus(lifetime.isZero() ? longest : lifetime)
        .truncatedTo(ChronoUnit.SECONDS);
  }
}
