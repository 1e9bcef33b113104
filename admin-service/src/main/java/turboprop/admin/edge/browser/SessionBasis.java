package turboprop.admin.edge.browser;

import io.smallrye.mutiny.Uni;
import java.util.Optional;
import java.util.function.Function;
import turboprop.admin.base.api.Identity;
import turboprop.admin.edge.browser.CodeFlow.Tokens;

/** What a session keeps of the provider's tokens in order to tell who the person is. */
public interface SessionBasis {
  /**
   * The text to keep, which the browser can neither read nor change.
   *
   * @param nonce what the ID token must repeat. A renewal has none
   */
  Uni<String> toKeep(Tokens tokens, Optional<String> nonce);

  Uni<Identity> identify(String kept);

  /** Keeps the access token, and checks it like a bearer token at every request. */
  static SessionBasis accessToken(Function<String, Uni<Identity>> verifier) {
    return new SessionBasis() {
      @Override
      public Uni<String> toKeep(Tokens tokens, Optional<String> nonce) {
        return Uni.createFrom().item(tokens.access());
      }

      @Override
      public Uni<Identity> identify(String kept) {
        return verifier.apply(kept);
      }
    };
  }
}
