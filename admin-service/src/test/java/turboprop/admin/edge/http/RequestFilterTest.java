package turboprop.admin.edge.http;

import static io.grpc.Status.Code.PERMISSION_DENIED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static turboprop.admin.testing.AdminClient.refused;

import flyteidl.admin.GetVersionRequest;
import flyteidl.service.AdminServiceGrpc;
import io.grpc.netty.NettyChannelBuilder;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.admin.base.api.ApiHosts;
import turboprop.admin.testing.AdminClient;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.Configuration;

@QuarkusTest
class RequestFilterTest {
  @Readiness
  @Singleton
  static class Part implements HealthCheck {
    final AtomicBoolean up = new AtomicBoolean(true);

    @Override
    public HealthCheckResponse call() {
      return HealthCheckResponse.named("a part under test").status(up.get()).build();
    }
  }

  @Inject AdminClient client;
  @Inject @Readiness Part part;

  @Test
  void theHealthCheckPassesOnlyWhileEveryPartIsReady() throws IOException {
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> status("/healthcheck", "Host: localhost") == 200);
    part.up.set(false);
    try {
      assertThat(status("/healthcheck", "Host: localhost")).isEqualTo(503);
    } finally {
      part.up.set(true);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      localhost:30080          |                        | 200
      127.0.0.1                |                        | 200
      [::1]:8080               |                        | 200
      FLYTE.test               | https://flyte.test     | 200
      localhost:30080          | http://localhost:30080 | 200
      other.test               |                        | 403
      localhost.other.test     |                        | 403
      localhost:30080          | http://other.test      | 403
      localhost:30080          | http://localhost:3000  | 403
      localhost:30080          | null                   | 403
      """)
  void onlyOurOwnHostsAndPagesGetIn(String host, String origin, int expected) throws IOException {
    String headers = "Host: " + host + (origin == null ? "" : "\r\nOrigin: " + origin);
    assertThat(status("/q/metrics", headers)).isEqualTo(expected);
  }

  @Test
  void grpcUnderAForeignNameIsToldWhatToSet() {
    var channel =
        NettyChannelBuilder.forAddress("127.0.0.1", client.port())
            .usePlaintext()
            .overrideAuthority("other.test")
            .build();
    try {
      refused(
              PERMISSION_DENIED,
              () ->
                  AdminServiceGrpc.newBlockingStub(channel)
                      .getVersion(GetVersionRequest.getDefaultInstance()))
          .contains("turboprop.admin.allowedHosts");
    } finally {
      channel.shutdownNow();
    }
  }

  @Test
  void aPublicUrlIsAnAllowedHostAndOrigin() {
    var hosts =
        ApiHosts.read(
            Configuration.parse("f", "turboprop: {admin: {publicUrl: 'https://Flyte.test/'}}"));

    assertThat(hosts.publicUrl()).hasValue("https://flyte.test");
    assertThat(hosts.allowsHost("flyte.test")).isTrue();
    assertThat(hosts.allowsOrigin("https://flyte.test", "localhost:30080")).isTrue();
    assertThatThrownBy(
            () ->
                ApiHosts.read(
                    Configuration.parse("f", "turboprop: {admin: {publicUrl: flyte.test}}")))
        .isInstanceOf(ConfigException.class);
  }

  private int status(String path, String headers) throws IOException {
    try (var socket = new Socket(InetAddress.getLoopbackAddress(), client.port())) {
      socket
          .getOutputStream()
          .write(("GET " + path + " HTTP/1.1\r\n" + headers + "\r\n\r\n").getBytes(UTF_8));
      var reply = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
      return Integer.parseInt(reply.readLine().split(" ")[1]);
    }
  }
}
