package turboprop.admin.edge.rest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Message;
import io.quarkus.test.junit.QuarkusTest;
import io.smallrye.mutiny.Multi;
import io.vertx.core.Vertx;
import io.vertx.ext.web.Router;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.error.Unavailable;
import turboprop.admin.edge.http.RequestFilter;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.FakeCluster;
import turboprop.v1.LogChunk;

@QuarkusTest
@Timeout(60)
class EventStreamTest {
  private static final String PATH = "/test/events";

  @Singleton
  static class Source {
    volatile Multi<? extends Message> replies = Multi.createFrom().empty();

    void install(@Observes Router router, Vertx vertx) {
      var converter = new BodyConverter(vertx);
      router
          .get(PATH)
          .handler(
              exchange ->
                  new EventStream(exchange, "Test", RequestFilter.caller(), converter)
                      .send(replies));
    }
  }

  @Inject AdminClient client;
  @Inject Source source;

  @Test
  void smallAndLargeMessagesKeepTheirOrderUpToTheLast() throws Exception {
    var chunks =
        Multi.createFrom().range(1, 60_001).map(i -> chunk(i, i % 10_000 == 0 ? 99_000 : 9));

    List<String> lines = reader(open(chunks, HttpClient.Version.HTTP_1_1)).lines().toList();

    assertThat(lines.stream().filter(line -> line.startsWith("id: ")).toList())
        .isEqualTo(LongStream.rangeClosed(1, 60_000).mapToObj(id -> "id: " + id).toList());
    assertThat(lines).endsWith("event: end", "data: {}", "");
  }

  @ParameterizedTest
  @EnumSource
  void aSourceRunsOnlyAsFarAheadAsTheClientReads(HttpClient.Version version) throws Exception {
    var produced = new AtomicInteger();
    var cancelled = new AtomicBoolean();
    var flood =
        Multi.createFrom()
            .range(0, 4000)
            .invoke(produced::set)
            .map(i -> chunk(i, 50_000))
            .onCancellation()
            .invoke(() -> cancelled.set(true));

    try (BufferedReader events = reader(open(flood, version))) {
      assertThat(events.lines().anyMatch("id: 200"::equals)).isTrue();
    }

    FakeCluster.until(cancelled::get);
    assertThat(produced.get()).isBetween(200, 2000);
  }

  @Test
  void aQuietStreamIsKeptAliveUntilItsClientLeaves() throws Exception {
    var cancelled = new AtomicBoolean();
    var quiet =
        Multi.createFrom().<LogChunk>nothing().onCancellation().invoke(() -> cancelled.set(true));

    try (BufferedReader events = reader(open(quiet, HttpClient.Version.HTTP_1_1))) {
      assertThat(events.readLine()).isEqualTo(": keep-alive");
    }

    FakeCluster.until(cancelled::get);
  }

  @Test
  void aFailureIsAnHttpErrorAtFirstAndAnEventLater() throws Exception {
    var early = Multi.createFrom().<LogChunk>failure(new NotFound("gone"));
    var late =
        Multi.createFrom().item(chunk(1, 99_000)).onCompletion().failWith(new Unavailable("away"));

    assertThat(open(early, HttpClient.Version.HTTP_1_1).statusCode()).isEqualTo(404);
    assertThat(reader(open(late, HttpClient.Version.HTTP_1_1)).lines().toList())
        .startsWith("id: 1")
        .endsWith("event: error", "data: {\"code\":14,\"message\":\"away\",\"details\":[]}", "");
  }

  private HttpResponse<InputStream> open(Multi<LogChunk> replies, HttpClient.Version version)
      throws IOException, InterruptedException {
    source.replies = replies;
    var request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + client.port() + PATH));
    return HttpClient.newHttpClient()
        .send(request.version(version).build(), BodyHandlers.ofInputStream());
  }

  private static BufferedReader reader(HttpResponse<InputStream> response) {
    return new BufferedReader(new InputStreamReader(response.body(), UTF_8));
  }

  private static LogChunk chunk(int end, int length) {
    return LogChunk.newBuilder().setEnd(end).setText("x".repeat(length)).build();
  }
}
