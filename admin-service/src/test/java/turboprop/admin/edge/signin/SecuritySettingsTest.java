package turboprop.admin.edge.signin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.admin.edge.browser.BrowserClient;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.Configuration;

class SecuritySettingsTest {
  private static final String ON =
      """
      server: {security: {useAuth: true}}
      auth: {appAuth: {externalAuthServer: {baseUrl: 'https://issuer.invalid', allowedAudience: [api]}}}
      ---
      """;

  private static final String SELF =
      """
      server: {security: {useAuth: true}}
      auth:
        authorizedUris: ["https://flyte.invalid"]
        appAuth:
          selfAuthServer:
            tokenSigningRSAKeySecretName: absent.pem
            staticClients: {flytepropeller: {client_secret: placeholder}}
        userAuth: {openId: {baseUrl: "https://issuer.invalid", clientId: web}}
      """;

  @Test
  void withSignInOffQuarkusKeepsItsDefaults() {
    var off = Configuration.parse("test", ON + "server: {security: {useAuth: false}}");

    assertThat(QuarkusSecurity.keys(off)).isEmpty();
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

    assertThat(issuer.external().orElseThrow().audiences())
        .containsExactly("api", "https://a.invalid", "https://b.invalid");
  }

  @Test
  void selfIsTheDefaultAndNeedsNoFileOrRealHashToBeChecked() {
    var self = read(SELF).issuer().flatMap(IssuerSettings::self).orElseThrow();

    assertThat(self.names()).containsExactly("https://flyte.invalid");
    assertThat(self.clients()).containsOnlyKeys("flytectl", "flyte-cli", "flytepropeller");
    assertThat(self.programs()).containsExactly("flytepropeller");
  }

  @Test
  void aClientWithASecretFileKeepsItsSessionsOnTheExternalServersAccessTokens(@TempDir Path folder)
      throws IOException {
    Path secret = Files.writeString(folder.resolve("secret"), "word\n");
    String openId =
        "auth: {userAuth: {openId: {baseUrl: 'https://other.invalid', clientId: web, scopes: [email], clientSecretFile: '%s'}}}";

    BrowserSettings browser = read(ON + openId.formatted(secret)).issuer().orElseThrow().browser();

    assertThat(browser.provider()).isEmpty();
    assertThat(browser.client())
        .isEqualTo(
            new BrowserClient("web", Optional.of("word"), List.of("openid", "all", "email"), ""));
  }

  @Test
  void aSessionOnAccessTokensAsksForTheApisScope() {
    String scopes =
        "auth: {appAuth: {thirdPartyConfig: {flyteClient: {scopes: ['api://app/use']}}}}";

    assertThat(read(ON + scopes).issuer().orElseThrow().browser().client().scopes())
        .containsExactly("openid", "api://app/use");
  }

  @Test
  void everyKeyOfSelfIsInTheReference() throws IOException {
    var configuration = Configuration.parse("test", SELF);
    SecuritySettings.read(configuration);

    assertThat(
            Files.readString(Path.of("../docs/reference/configuration.md")).replace("<name>", "*"))
        .contains(
            configuration.askedKeys().stream()
                .filter(key -> key.startsWith("auth."))
                .map(key -> "`" + key)
                .toList());
  }

  @Test
  void plainHttpToAProviderCanBeAllowed() {
    String plain =
        "auth: {appAuth: {externalAuthServer: {baseUrl: 'http://a.invalid'}}}\nturboprop: {auth: {allowPlainHttp: true}}";

    assertThat(read(ON + plain).issuer()).isPresent();
  }

  @Test
  void theRequiredScopeCanBeWaived() {
    assertThat(read("turboprop: {auth: {requiredScope: ''}}").tokens().requiredScopes()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          auth: {appAuth: {authServerType: Own}}                                 | must be Self or External
          auth: {appAuth: {authServerType: Self}}                                | openId.baseUrl
          auth: {appAuth: {authServerType: Self}, userAuth: {openId: {baseUrl: "https://a.invalid"}}} | openId.clientId
          auth: {userAuth: {openId: {baseUrl: "http://a.invalid", clientId: a}}} | must be an https URL
          auth: {appAuth: {externalAuthServer: {metadataUrl: "http://a.invalid"}}} | must be an https URL
          auth: {httpProxyURL: "socks5://a.invalid"}                             | must be like http://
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
