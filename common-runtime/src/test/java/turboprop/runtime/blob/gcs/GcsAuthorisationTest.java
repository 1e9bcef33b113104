package turboprop.runtime.blob.gcs;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.auth.ServiceAccountSigner;
import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import java.net.URI;
import java.net.URLDecoder;
import java.security.Signature;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.blob.MockServer;
import turboprop.runtime.blob.UploadSigner;
import turboprop.runtime.blob.bucket.Bodies;

/** What the emulator does not check: signatures and permissions. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class GcsAuthorisationTest {
  private static final String OBJECT = "gs://bucket/uploads/é a+b.txt";
  private static final ByteString MD5 = Bodies.md5(copyFromUtf8("tide"));

  private final Instant expiry = Instant.now().plusSeconds(600);
  private final List<String> authorisations = new CopyOnWriteArrayList<>();
  private final MockServer server =
      new MockServer(
          request -> {
            if (request.path().equals("/token")) {
              request.response().end("{\"access_token\": \"granted\", \"expires_in\": 3600}");
              return;
            }
            authorisations.add(String.valueOf(request.getHeader("Authorization")));
            boolean isRefused = request.uri().contains("secret");
            request
                .response()
                .setStatusCode(isRefused ? 403 : request.path().endsWith("/o") ? 200 : 404)
                .putHeader("Content-Type", "application/json")
                .end(isRefused ? "{\"error\": {\"code\": 403, \"message\": \"No access\"}}" : "{}");
          });
  private final GcsBlobStore store = new GcsBlobStore(TestAccount.settings(server.url(), "bucket"));

  @AfterEach
  void close() {
    store.close();
    server.close();
  }

  @Test
  void anUploadIsSignedForItsMethodAndItsMd5() throws Exception {
    UploadSigner signer = store.uploadSigner().orElseThrow();
    var headers = new TreeMap<>(signer.md5Headers(MD5));
    String url = signer.uploadUrl(OBJECT, MD5, headers, expiry).await().indefinitely().url();
    headers.put("content-md5", Bodies.base64(MD5));

    assertThat(url).startsWith(server.url() + "/bucket/uploads/%C3%A9%20a%2Bb.txt?");
    assertThat(isValid("PUT", url, headers)).isTrue();
    assertThat(isValid("GET", url, headers)).isFalse();
    headers.put("content-md5", Bodies.base64(Bodies.md5(copyFromUtf8("wave"))));
    assertThat(isValid("PUT", url, headers)).isFalse();
  }

  @Test
  void aDownloadIsSignedForItsTypeAndItsExpiry() throws Exception {
    long before = Instant.now().getEpochSecond();
    String url =
        store
            .downloadSigner()
            .orElseThrow()
            .downloadUrl(OBJECT, expiry)
            .await()
            .indefinitely()
            .url();

    assertThat(isValid("GET", url, Map.of())).isTrue();
    assertThat(parameters(url))
        .containsEntry("response-content-type", "application%2Foctet-stream");
    assertThat(expiry.getEpochSecond() - Long.parseLong(parameter(url, "X-Goog-Expires")))
        .isBetween(before, Instant.now().getEpochSecond());
  }

  @Test
  void aUrlThatGoogleSignsLastsNoLongerThanItsKey() {
    var managed =
        new ServiceAccountSigner() {
          @Override
          public String getAccount() {
            return TestAccount.EMAIL;
          }

          @Override
          public byte[] sign(byte[] content) {
            return content;
          }
        };
    var own =
        (ServiceAccountSigner)
            new GcsConnection(TestAccount.settings(server.url(), "b").own()).credentials();
    Instant now = Instant.EPOCH;
    Instant nextWeek = now.plus(Duration.ofDays(7));

    assertThat(GcsUrlSigner.expiryWith(managed, nextWeek, now)).isEqualTo("1970-01-01T12:00:00Z");
    assertThat(GcsUrlSigner.expiryWith(managed, now.plusSeconds(1), now))
        .isEqualTo(now.plusSeconds(1));
    assertThat(GcsUrlSigner.expiryWith(own, nextWeek, now)).isEqualTo(nextWeek);
  }

  @Test
  void requestsCarryATokenUnlessTheyAreAnonymous() {
    assertThat(store.find(OBJECT).await().indefinitely()).isEmpty();
    assertThat(authorisations).containsOnly("null");
    authorisations.clear();

    var key = Optional.of(TestAccount.json(server.url()));
    var access =
        new GcsAccess(server.url(), key, Optional.empty(), GcsAccess.DEFAULT_SCOPES, false);
    try (var signedIn = new GcsBlobStore(new GcsSettings("bucket", access, access))) {
      assertThat(signedIn.find(OBJECT).await().indefinitely()).isEmpty();
    }
    assertThat(authorisations).isNotEmpty().allMatch(header -> header.startsWith("Bearer "));
  }

  @Test
  void aRefusedObjectIsAnOutageForItselfAlone() {
    String refused = "gs://bucket/secret";
    for (var call : List.of(store.read(refused), store.find(refused), store.hasAnyUnder(refused))) {
      assertThatThrownBy(() -> call.await().indefinitely())
          .isInstanceOf(BlobStoreUnavailable.class)
          .hasMessageContainingAll(refused, "No access", "403");
    }
    assertThat(store.find("gs://bucket/readiness").await().indefinitely()).isEmpty();
  }

  /** Google's version 4 signing, as its server checks a request with these headers. */
  private static boolean isValid(String method, String url, Map<String, String> sent)
      throws Exception {
    URI parts = URI.create(url);
    var headers = new TreeMap<>(sent);
    headers.put("host", parts.getRawAuthority());
    var query = parameters(url);
    query.remove("X-Goog-Signature");
    String request =
        String.join(
            "\n",
            method,
            parts.getRawPath(),
            Joiner.on("&").withKeyValueSeparator("=").join(query),
            Joiner.on("\n").withKeyValueSeparator(":").join(headers) + "\n",
            String.join(";", headers.keySet()),
            "UNSIGNED-PAYLOAD");
    String signed =
        String.join(
            "\n",
            "GOOG4-RSA-SHA256",
            parameter(url, "X-Goog-Date"),
            parameter(url, "X-Goog-Credential").replace(TestAccount.EMAIL + "/", ""),
            Hashing.sha256().hashString(request, UTF_8).toString());
    var rsa = Signature.getInstance("SHA256withRSA");
    rsa.initVerify(TestAccount.KEYS.getPublic());
    rsa.update(signed.getBytes(UTF_8));
    return rsa.verify(HexFormat.of().parseHex(parameter(url, "X-Goog-Signature")));
  }

  private static String parameter(String url, String name) {
    return URLDecoder.decode(parameters(url).getOrDefault(name, ""), UTF_8);
  }

  private static Map<String, String> parameters(String url) {
    return new TreeMap<>(
        Splitter.on('&').withKeyValueSeparator('=').split(URI.create(url).getRawQuery()));
  }
}
