/**
 * Admin as the client of an OIDC provider: its discovery document, its keys, and the checks of its
 * tokens. It is the only part of sign-in that reaches outside.
 *
 * <p>Nimbus reads keys and checks signatures. Quarkus OIDC is not used, because it takes one issuer
 * for each provider and looks for the audience only in {@code aud}. Entra ID has two issuers and
 * Cognito sets no {@code aud}, so both of its checks would have to be switched off. Nimbus's own
 * source of remote keys is not used, because it blocks.
 */
package turboprop.admin.edge.oidc;
