package turboprop.runtime.blob.s3;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/** A real S3 server on loopback. Tests that need it are skipped where it cannot be installed. */
final class Minio implements AutoCloseable {
  private static final String INSTALLER = "system-tests/rig/install-minio";
  private static final int NO_MICROMAMBA = 3;
  private static final String USER = "tests";

  private final String secret = UUID.randomUUID().toString();
  private final URI endpoint;
  private final Process process;

  Minio(Path folder) throws IOException, InterruptedException {
    String address = "127.0.0.1:" + freePort();
    var command =
        new ProcessBuilder(
                program(), "server", "data", "--address", address, "--certs-dir", "certs")
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("log").toFile());
    command
        .environment()
        .putAll(
            Map.of(
                "MINIO_ROOT_USER", USER,
                "MINIO_ROOT_PASSWORD", secret,
                "MINIO_BROWSER", "off",
                "MINIO_UPDATE", "off",
                "MINIO_CALLHOME_ENABLE", "off"));
    this.endpoint = URI.create("http://" + address);
    this.process = command.start();
    try {
      await().atMost(Duration.ofMinutes(3)).until(() -> !process.isAlive() || isReady());
      assertThat(process.isAlive()).as(Files.readString(folder.resolve("log"))).isTrue();
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** The settings for a new, empty bucket. */
  S3Settings newBucket() {
    S3Settings settings = settings("b-" + UUID.randomUUID(), secret);
    try (var client = S3Clients.client(settings.own())) {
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

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  private S3Settings settings(String bucket, String secretKey) {
    var keys = new S3Access.Keys(USER, secretKey, Optional.empty());
    var access = new S3Access(Optional.of(endpoint), "us-east-1", true, Optional.of(keys));
    return new S3Settings(bucket, access, access);
  }

  private boolean isReady() {
    try {
      var health = endpoint.resolve("/minio/health/cluster").toURL();
      return ((HttpURLConnection) health.openConnection(Proxy.NO_PROXY)).getResponseCode() == 200;
    } catch (IOException notYet) {
      return false;
    }
  }

  private static String program() throws IOException, InterruptedException {
    // Maven runs tests in the module's folder, and other runners may do so in the repository's.
    String script = Files.exists(Path.of(INSTALLER)) ? INSTALLER : "../" + INSTALLER;
    Process installer = new ProcessBuilder(script).redirectErrorStream(true).start();
    String output = new String(installer.getInputStream().readAllBytes(), UTF_8).strip();
    assumeFalse(installer.waitFor() == NO_MICROMAMBA, output);
    assertThat(installer.exitValue()).as(output).isZero();
    return output.substring(output.lastIndexOf('\n') + 1);
  }

  private static int freePort() throws IOException {
    try (var probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return probe.getLocalPort();
    }
  }
}
