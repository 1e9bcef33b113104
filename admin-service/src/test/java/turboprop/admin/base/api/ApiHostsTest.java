package turboprop.admin.base.api;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.runtime.config.Configuration;

class ApiHostsTest {
  private static final String URIS =
      "auth: {authorizedUris: ['api://flyte', 'https://Flyte.test/', 'http://admin:80']}\n";
  private static final String ON = URIS + "server: {security: {useAuth: true}}\n";

  @ParameterizedTest
  @CsvSource({
    "false, flyte.test, https://flyte.test",
    "false, flyte.test:443, https://flyte.test",
    "false, admin:80, http://admin",
    "false, admin:81, http://admin:81",
    "true, admin, https://admin"
  })
  void theSchemeComesFromTheAuthorizedUriThatMatches(
      boolean isTls, String authority, String origin) {
    assertThat(read(ON).originOf(isTls, authority)).isEqualTo(origin);
  }

  @Test
  void thePublicUrlBeatsThem() {
    assertThat(
            read(ON + "turboprop: {admin: {publicUrl: 'https://public.test'}}")
                .originOf(/* isTls= */ false, "flyte.test"))
        .isEqualTo("https://public.test");
  }

  @Test
  void theirHostsAreAllowedOnlyWithSignIn() {
    assertThat(read(ON).allowed()).containsExactlyInAnyOrder("localhost", "flyte.test", "admin");
    assertThat(read(URIS).allowed()).containsExactly("localhost");
  }

  private static ApiHosts read(String yaml) {
    return ApiHosts.read(Configuration.parse("test", yaml));
  }
}
