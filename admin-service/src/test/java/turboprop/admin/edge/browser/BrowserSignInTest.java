package turboprop.admin.edge.browser;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BrowserSignInTest {
  private static final String ORIGIN = "https://flyte.test";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "other.test",
        "//other.test",
        "/\\other.test",
        "/\t/other.test",
        "/a\r\nSet-Cookie: b",
        "javascript:alert(1)",
        "https://flyte.test.other.test/",
        "https://flyte.test@other.test/",
        "https://flyte.test//other.test"
      })
  void whatCouldLeadElsewhereLeadsToTheConsole(String asked) {
    assertThat(SignInRoutes.returnPath(asked, ORIGIN)).isEqualTo("/console/");
  }

  @ParameterizedTest
  @CsvSource({
    "/console/a%2Fb?c=d#e, /console/a%2Fb?c=d#e",
    "https://flyte.test/console/a, /console/a",
    "/console/é b, /console/%C3%A9%20b"
  })
  void ourOwnPagesAreReturnedTo(String asked, String path) {
    assertThat(SignInRoutes.returnPath(asked, ORIGIN)).isEqualTo(path);
  }

  @Test
  void aSealOpensWithTheSameKeyUntilItExpires() {
    Instant expiry = Instant.ofEpochSecond(1000);
    String envelope = cipher(1).encrypt(JsonObject.of("token", "secret"), expiry);

    assertThat(cipher(1).decrypt(envelope, expiry).orElseThrow().getString("token"))
        .isEqualTo("secret");
    assertThat(cipher(1).decrypt(envelope, expiry.plusSeconds(1))).isEmpty();
    assertThat(cipher(2).decrypt(envelope, expiry)).isEmpty();
  }

  private static CookieCipher cipher(int filler) {
    byte[] key = new byte[32];
    Arrays.fill(key, (byte) filler);
    return new CookieCipher(() -> key);
  }
}
