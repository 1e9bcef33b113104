package turboprop.runtime.blob.azure;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.azure.core.credential.AccessToken;
import com.azure.core.http.netty.NettyAsyncHttpClientBuilder;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.ssl.SslContextBuilder;
import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.ExpiringUrl;

/** A store with a token and no key, as under workload identity. The token is made up here. */
@Timeout(value = 240, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class AzureIdentityTest {
  @Test
  void urlsAreSignedWithADelegationKeyThatTheyDoNotOutlive(@TempDir Path folder) throws Exception {
    String request =
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=tests -addext subjectAltName=IP:127.0.0.1";
    var openssl = new ProcessBuilder(request.split(" ")).directory(folder.toFile());
    assertThat(openssl.redirectError(ProcessBuilder.Redirect.DISCARD).start().waitFor()).isZero();
    String[] options = {"--oauth", "basic", "--cert", "cert.pem", "--key", "key.pem"};
    var tls =
        SslContextBuilder.forClient().trustManager(folder.resolve("cert.pem").toFile()).build();
    var trusting =
        reactor.netty.http.client.HttpClient.create().secure(spec -> spec.sslContext(tls));
    try (var azurite = new Azurite(folder, options)) {
      AzureSettings settings = azurite.settings("data", Optional.empty());
      var service =
          AzureClients.builder()
              .httpClient(new NettyAsyncHttpClientBuilder(trusting).build())
              .endpoint(settings.own().endpoint().toString())
              .credential(scopes -> Mono.just(token()))
              .buildClient();
      var container = new AzureContainer(service.createBlobContainer("data"), 1);
      try (var store = new AzureBlobStore(settings, container, service)) {
        store.write("abfs://data/a/b", copyFromUtf8("tide")).await().indefinitely();
        Instant soon = Instant.now().plusSeconds(600);
        Instant nextWeek = Instant.now().plus(Duration.ofDays(7));

        ExpiringUrl brief = sign(store, soon);
        ExpiringUrl lasting = sign(store, nextWeek);

        assertThat(brief.expiry()).isEqualTo(soon);
        assertThat(lasting.expiry()).isStrictlyBetween(nextWeek.minusSeconds(3600), nextWeek);
        var terms = new QueryStringDecoder(lasting.url()).parameters();
        assertThat(terms.get("se"))
            .isEqualTo(terms.get("ske"))
            .containsExactly(lasting.expiry().toString());
        assertThat(terms.get("spr")).containsExactly("https");
        assertThat(terms.get("sp")).containsExactly("r");
        assertThat(
                trusting
                    .get()
                    .uri(URI.create(brief.url()))
                    .responseContent()
                    .aggregate()
                    .asString()
                    .block())
            .isEqualTo("tide");
      }
    }
  }

  private static ExpiringUrl sign(BlobStore store, Instant expiry) {
    return store
        .downloadSigner()
        .orElseThrow()
        .downloadUrl("abfs://data/a/b", expiry)
        .await()
        .indefinitely();
  }

  /** The emulator checks a token's claims, and not its signature. */
  private static AccessToken token() {
    long now = Instant.now().getEpochSecond();
    var claims =
        new JsonObject()
            .put("iss", "https://sts.windows.net/tenant/")
            .put("aud", "https://storage.azure.com")
            .put("oid", "object")
            .put("tid", "tenant")
            .put("iat", now - 60)
            .put("nbf", now - 60)
            .put("exp", now + 3600);
    String token =
        Stream.of("{\"alg\":\"RS256\"}", claims.encode(), "unsigned")
            .map(
                part ->
                    Base64.getUrlEncoder().withoutPadding().encodeToString(part.getBytes(UTF_8)))
            .collect(Collectors.joining("."));
    return new AccessToken(token, Instant.ofEpochSecond(now + 3600).atOffset(ZoneOffset.UTC));
  }
}
