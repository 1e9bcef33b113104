package turboprop.admin.read.data;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import java.time.Instant;
import java.util.List;

/** Any key survives signing, and no URL passes that was not signed with our secret. */
public final class UrlGrantFuzzer {
  private static final HashFunction OURS = Hashing.hmacSha256(new byte[] {1});
  private static final HashFunction OTHER = Hashing.hmacSha256(new byte[] {2});

  private UrlGrantFuzzer() {}

  public static void fuzzerTestOneInput(byte[] data) {
    String text = new String(data, UTF_8);
    for (String method : List.of("GET", "PUT")) {
      var grant = new UrlGrant(method, text, "", 60);
      assertThat(UrlGrant.verify(method, grant.sign(OURS), OURS, Instant.EPOCH)).isEqualTo(grant);
      for (String forged : List.of(text, grant.sign(OTHER))) {
        assertThatThrownBy(() -> UrlGrant.verify(method, forged, OURS, Instant.EPOCH))
            .isInstanceOf(TransferRefused.class);
      }
    }
  }
}
