/**
 * Signs browsers in at an OIDC provider, and keeps their sessions in encrypted cookies.
 *
 * <p>Quarkus OIDC's browser flow (application type {@code web-app}) is not used, because it cannot
 * keep two promises. Its cookies' names always start with {@code q_}, so they cannot have the
 * {@code __Host-} prefix that stops a sibling host from planting a session. And every request
 * renews an expired session by itself, so a page's parallel requests fail with an issuer that
 * accepts a refresh token only once.
 */
package turboprop.admin.edge.browser;
