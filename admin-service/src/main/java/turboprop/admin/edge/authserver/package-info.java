/**
 * Admin's own OAuth authorisation server, which Flyte calls {@code Self}. The OIDC provider only
 * tells it who a person is. Nimbus reads and writes the protocol's messages.
 *
 * <p>An access token is a JWT, and is checked without I/O. A code or refresh token stands for a row
 * of {@code SignInTable}, so that all replicas together take it only once.
 */
package turboprop.admin.edge.authserver;
