package turboprop.admin.edge.signin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.Configuration;

class SecuritySettingsTest {
  private static final String ON =
      """
      server: {security: {useAuth: true}}
      auth: {appAuth: {externalAuthServer: {baseUrl: 'https://issuer.invalid', allowedAudience: [api]}}}
      ---
      """;

  @Test
  void withSignInOffQuarkusIsToldOfNoIssuer() {
    var off = Configuration.parse("test", ON + "server: {security: {useAuth: false}}");

    assertThat(QuarkusSecurity.keys(off)).isEqualTo(Map.of("quarkus.oidc.tenant-enabled", "false"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1", "127.8.8.8", "localhost", "::1", "[::1]"})
  void loopbackNeedsNoSignIn(String host) {
    assertThat(read("turboprop: {http: {host: '" + host + "'}}").issuer()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"0.0.0.0", "::", "192.0.2.1", "127.0.0.1.invalid", "admin"})
  void anyOtherAddressNeedsSignInOrConsent(String host) {
    String listening = "turboprop: {http: {host: '" + host + "'}}";

    assertThatThrownBy(() -> read(listening)).hasMessageContaining("turboprop.auth.allowAnonymous");
    assertThat(read(ON + listening).issuer()).isPresent();
    assertThat(read(listening + "\n---\nturboprop: {auth: {allowAnonymous: true}}").issuer())
        .isEmpty();
  }

  @Test
  void theServersOwnUrlsAreAudiencesToo() {
    var issuer =
        read(ON
                + "auth: {authorizedUris: ['https://a.invalid']}\nturboprop: {admin: {publicUrl: 'https://b.invalid'}}")
            .issuer()
            .orElseThrow();

    assertThat(issuer.audiences()).containsExactly("api", "https://a.invalid", "https://b.invalid");
  }

  @Test
  void theRequiredScopeCanBeWaived() {
    assertThat(read("turboprop: {auth: {requiredScope: ''}}").tokens().requiredScope()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          auth: {appAuth: {authServerType: Self}}                                | issues no tokens
          auth: {appAuth: {externalAuthServer: {baseUrl: "http://a.invalid"}}}   | must be an https URL
          auth: {appAuth: {externalAuthServer: {allowedAudience: [any]}}}        | allowedAudience
          auth: {appAuth: {externalAuthServer: {allowedAudience: [""]}}}         | allowedAudience
          auth: {grpcAuthorizationHeader: a b}                                   | a header's name
          auth: {userAuth: {openId: {clientSecretFile: absent}}}                 | can be read
          server: {security: {secure: true}}                                     | ssl.certificateFile
          turboprop: {auth: {trustedCertificates: absent.pem}}                   | can be read
          turboprop: {auth: {grants: [{value: a, role: owner, projects: [a]}]}}  | viewer, launcher or admin
          turboprop: {auth: {grants: [{value: a, role: admin}]}}                 | must list project ids
          turboprop: {auth: {grants: [{value: a, role: admin, projects: [a*]}]}} | must list project ids
          """)
  void aWrongSettingStopsTheStart(String yaml, String cause) {
    assertThatThrownBy(() -> read(ON + yaml))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(cause);
  }

  private static SecuritySettings read(String yaml) {
    return SecuritySettings.read(Configuration.parse("test", yaml));
  }
}
