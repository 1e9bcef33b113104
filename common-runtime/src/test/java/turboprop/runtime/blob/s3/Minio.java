package turboprop.runtime.blob.s3;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import turboprop.runtime.blob.InstalledServer;

/** A real S3 server, in a region that the settings do not name. */
final class Minio implements AutoCloseable {
  static final String REGION = "eu-west-2";

  private static final String USER = "tests";

  private final String secret = UUID.randomUUID().toString();
  private final URI endpoint;
  private final InstalledServer server;

  Minio(Path folder) throws IOException, InterruptedException {
    String program = InstalledServer.install("install-minio");
    String address = "127.0.0.1:" + InstalledServer.freePort();
    this.endpoint = URI.create("http://" + address);
    this.server =
        new InstalledServer(
            folder,
            List.of(program, "server", "data", "--address", address, "--certs-dir", "certs"),
            Map.of(
                "MINIO_ROOT_USER",
                USER,
                "MINIO_ROOT_PASSWORD",
                secret,
                "MINIO_SITE_REGION",
                REGION,
                "MINIO_BROWSER",
                "off",
                "MINIO_UPDATE",
                "off",
                "MINIO_CALLHOME_ENABLE",
                "off"),
            endpoint.resolve("/minio/health/cluster"));
  }

  /** The settings for a new, empty bucket. */
  S3Settings newBucket() {
    S3Settings settings = settings("b-" + UUID.randomUUID(), secret);
    try (var client =
        S3Clients.client(settings.own(), REGION, S3Clients.credentials(settings.own()))) {
      client.createBucket(to -> to.bucket(settings.bucket())).join();
    }
    return settings;
  }

  S3Settings missingBucket() {
    return settings("missing", secret);
  }

  S3Settings wrongSecret() {
    return settings(newBucket().bucket(), "wrong");
  }

  Map<String, String> taskVariables() {
    return Map.of(
        "AWS_REGION", REGION,
        "FLYTE_AWS_ENDPOINT", endpoint.toString(),
        "FLYTE_AWS_ACCESS_KEY_ID", USER,
        "FLYTE_AWS_SECRET_ACCESS_KEY", secret);
  }

  @Override
  public void close() {
    server.close();
  }

  private S3Settings settings(String bucket, String secretKey) {
    var keys = new S3Access.Keys(USER, secretKey, Optional.empty());
    var access = new S3Access(Optional.of(endpoint), Optional.empty(), true, Optional.of(keys));
    return new S3Settings(bucket, access, access);
  }
}
