package turboprop.admin.dataproxy;

import java.time.Duration;
import turboprop.runtime.config.Configuration;

/** How long signed URLs may last, and how much one upload may hold. */
public record DataProxySettings(
    Duration uploadExpiry, Duration downloadExpiry, long maxUploadBytes) {
  public static DataProxySettings read(Configuration configuration) {
    var proxy = configuration.section("server.dataProxy");
    return new DataProxySettings(
        proxy.positiveDuration("upload.maxExpiresIn", Duration.ofHours(1)),
        proxy.positiveDuration("download.maxExpiresIn", Duration.ofHours(1)),
        configuration.section("turboprop.admin").bytes("maxUploadSize", 5L << 30));
  }
}
