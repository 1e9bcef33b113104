package turboprop.admin.read.data;

import java.time.Duration;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;
import turboprop.runtime.config.ValueParsers;

/** How long signed URLs may last, how much one upload may hold, and where uploads go. */
public record DataProxySettings(
    Duration uploadExpiry, Duration downloadExpiry, long maxUploadBytes, String uploadPrefix) {
  public static DataProxySettings read(Configuration configuration) {
    var proxy = configuration.section("server.dataProxy");
    return new DataProxySettings(
        lifetime(proxy, "upload.maxExpiresIn"),
        lifetime(proxy, "download.maxExpiresIn"),
        configuration.section("turboprop.admin").bytes("maxUploadSize", 5L << 30),
        proxy.value("upload.storagePrefix", ValueParsers::storeFolder).orElse(""));
  }

  private static Duration lifetime(Section proxy, String key) {
    Duration lifetime = proxy.positiveDuration(key, Duration.ofHours(1));
    if (lifetime.compareTo(Duration.ofDays(7)) > 0) {
      throw proxy.invalid(key, "must be at most 7d, the longest that a bucket signs for");
    }
    return lifetime;
  }
}
