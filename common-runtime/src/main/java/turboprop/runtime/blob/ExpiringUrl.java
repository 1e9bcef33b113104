package turboprop.runtime.blob;

import java.time.Instant;

/** A signed URL. It may expire sooner than was asked, if the credentials that signed it do. */
public record ExpiringUrl(String url, Instant expiry) {}
