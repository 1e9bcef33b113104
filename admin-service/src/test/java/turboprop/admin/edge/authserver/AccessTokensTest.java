package turboprop.admin.edge.authserver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.oauth2.sdk.Scope;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.text.ParseException;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import turboprop.admin.edge.access.TokenClaims;
import turboprop.admin.testing.TestClock;
import turboprop.admin.testing.TestKeys;
import turboprop.runtime.config.Configuration;

class AccessTokensTest {
  private static final String KEY = "token_rsa_key.pem";
  private static final StaticClient CLIENT =
      new StaticClient("cli", true, Optional.empty(), List.of(), List.of(), List.of(), List.of());

  /** What PKCS#8 puts before the PKCS#1 form of a key. */
  private static final int ENVELOPE_BYTES = 26;

  private final Path folder;

  AccessTokensTest(@TempDir Path folder) {
    this.folder = folder;
  }

  @Test
  void withoutAKeyFileOnlyTheSameInstallationTakesAToken() throws ParseException {
    String token = issue(tokens("ours", ""), "all");

    assertThat(tokens("ours", "").verify(token).claims().text("sub")).isEqualTo("ada");
    assertThatThrownBy(() -> tokens("theirs", "").verify(token)).hasMessageContaining("not signed");
    assertThat(JWKSet.parse(tokens("ours", "").publishedKeys()).getKeys()).isEmpty();
  }

  @Test
  void withAKeyFileTheKeyInTheDatabaseSignsNoToken() throws IOException, GeneralSecurityException {
    String byDatabase = issue(tokens("ours", ""), "all");
    write("PRIVATE KEY", newKey(2048));
    AccessTokens tokens = tokens("ours", "");

    assertThatThrownBy(() -> tokens.verify(byDatabase)).hasMessageContaining("not signed");
    assertThat(tokens.verify(issue(tokens, "all")).claims().text("sub")).isEqualTo("ada");
  }

  @Test
  void flytesKeyIsReadAndVerifiesUntilItLeavesTheOldKeysFile()
      throws IOException, GeneralSecurityException, ParseException {
    byte[] pkcs8 = newKey(2048);
    write("RSA PRIVATE KEY", Arrays.copyOfRange(pkcs8, ENVELOPE_BYTES, pkcs8.length));
    String token = issue(tokens("first", ""), "all");
    Path old = Files.move(folder.resolve(KEY), folder.resolve("token_rsa_key_old.pem"));
    write("PRIVATE KEY", newKey(2048));

    AccessTokens rotated = tokens("second", "");
    assertThat(rotated.verify(token).claims().text("sub")).isEqualTo("ada");
    assertThat(JWKSet.parse(rotated.publishedKeys()).getKeys())
        .hasSize(2)
        .noneMatch(key -> key.isPrivate());

    Files.delete(old);
    assertThatThrownBy(() -> tokens("second", "").verify(token)).hasMessageContaining("not signed");
  }

  @Test
  void anIssuerThatIsNotThePublicAddressYieldsTokensThatAreTaken() {
    AccessTokens named = tokens("ours", "issuer: 'https://issuer.test'");
    String token = issue(named, "all");

    assertThat(named.verify(token).claims().text("iss")).isEqualTo("https://issuer.test");
    assertThatThrownBy(() -> tokens("ours", "").verify(token))
        .hasMessageContaining("another issuer");
  }

  @Test
  void flytesCodesAndRefreshTokensAreNoAccessTokens() {
    AccessTokens tokens = tokens("ours", "");

    assertThatThrownBy(() -> tokens.verify(issue(tokens, "f.all access_token offline")))
        .hasMessageContaining("not an access token");
  }

  @Test
  void aWeakOrMissingKeyStopsTheStart() throws IOException, GeneralSecurityException {
    write("PRIVATE KEY", newKey(1024));

    assertThatThrownBy(() -> tokens("ours", "")).hasMessageContaining("at least 2048 bits");
    assertThatThrownBy(() -> tokens("ours", "tokenSigningRSAKeySecretName: mine.pem"))
        .hasMessageContaining("mine.pem, which is missing");
  }

  private AccessTokens tokens(String installation, String self) {
    String yaml =
        "secrets: {secrets-prefix: '%s'}\nauth: {appAuth: {selfAuthServer: {%s}}}"
            .formatted(folder, self);
    var settings =
        AuthServerSettings.of(Configuration.parse("test", yaml), List.of("https://flyte.test"));
    return new AccessTokens(settings, new TestKeys(installation), new TestClock());
  }

  private static String issue(AccessTokens tokens, String scope) {
    return tokens.issue(TokenClaims.parse("{sub: 'ada'}"), CLIENT, Scope.parse(scope)).getValue();
  }

  private void write(String kind, byte[] key) throws IOException {
    String pem =
        "-----BEGIN %s-----\n%s\n-----END %s-----\n"
            .formatted(kind, Base64.getMimeEncoder().encodeToString(key), kind);
    Files.writeString(folder.resolve(KEY), pem);
  }

  private static byte[] newKey(int bits) throws GeneralSecurityException {
    var generator = KeyPairGenerator.getInstance("RSA");
    generator.initialize(bits);
    return generator.generateKeyPair().getPrivate().getEncoded();
  }
}
