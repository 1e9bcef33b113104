package turboprop.admin.edge.rest;

import static org.assertj.core.api.Assertions.assertThat;

import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.admin.testing.AdminClient;

@QuarkusTest
@Timeout(60)
class RestApiTest {
  @Inject AdminClient client;

  @ParameterizedTest
  @ValueSource(strings = {"application/json", "application/octet-stream"})
  void anErrorThatComesAfterTheRequestHasEndedIsSentOverHttp2(String accepted) throws Exception {
    var http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_2).build();
    var missing = URI.create("http://127.0.0.1:" + client.port() + "/api/v1/executions/p/d/none");
    var request = HttpRequest.newBuilder(missing).header("Accept", accepted).build();
    http.send(request, BodyHandlers.discarding()); // Upgrades the connection.

    var answer = http.send(request, BodyHandlers.ofString());

    assertThat(answer.version()).isEqualTo(HttpClient.Version.HTTP_2);
    assertThat(answer.statusCode()).isEqualTo(404);
  }
}
