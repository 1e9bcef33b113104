/**
 * Sign-in and TLS: their settings, the verification of tokens, browsers' sessions, and the RPCs
 * that tell clients where to sign in. Only {@code OidcIssuer} reaches outside, and only when
 * sign-in is on. What a token allows is decided in {@code turboprop.admin.edge.access}.
 *
 * <p>Quarkus OIDC does the discovery, holds the issuer's keys and verifies every token. Its own
 * browser flow (application type {@code web-app}) is not used, because it cannot keep two promises.
 * Its cookies' names always start with {@code q_}, so they cannot have the {@code __Host-} prefix
 * that stops a sibling host from planting a session. And every request renews an expired session by
 * itself, so a page's parallel requests fail with an issuer that accepts a refresh token only once.
 */
package turboprop.admin.edge.signin;
