package turboprop.runtime.blob;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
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
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLHandshakeException;
import org.awaitility.Awaitility;

/** A store's server on loopback. Tests that need one are skipped where it cannot be installed. */
public final class InstalledServer implements AutoCloseable {
  private static final int MISSING_PREREQUISITE = 3;

  private final Process process;

  /**
   * @param readiness a URL that answers, with any status below 500, once the server is ready
   */
  public InstalledServer(
      Path folder, List<String> command, Map<String, String> variables, URI readiness)
      throws IOException {
    var builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("log").toFile());
    builder.environment().putAll(variables);
    this.process = builder.start();
    try {
      Awaitility.await()
          .atMost(Duration.ofMinutes(3))
          .until(() -> !process.isAlive() || answers(readiness));
      assertThat(process.isAlive()).as(Files.readString(folder.resolve("log"))).isTrue();
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** Runs one of the rig's installers, and gives the program's path. */
  public static String install(String installer) throws IOException, InterruptedException {
    // Maven runs tests in the module's folder, and other runners may do so in the repository's.
    String script = "system-tests/rig/" + installer;
    Process run =
        new ProcessBuilder(Files.exists(Path.of(script)) ? script : "../" + script)
            .redirectErrorStream(true)
            .start();
    String output = new String(run.getInputStream().readAllBytes(), UTF_8).strip();
    assumeFalse(run.waitFor() == MISSING_PREREQUISITE, output);
    assertThat(run.exitValue()).as(output).isZero();
    return output.substring(output.lastIndexOf('\n') + 1);
  }

  public static int freePort() throws IOException {
    try (var probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return probe.getLocalPort();
    }
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  private static boolean answers(URI url) {
    try {
      return ((HttpURLConnection) url.toURL().openConnection(Proxy.NO_PROXY)).getResponseCode()
          < 500;
    } catch (SSLHandshakeException untrusted) {
      return true;
    } catch (IOException notYet) {
      return false;
    }
  }
}
