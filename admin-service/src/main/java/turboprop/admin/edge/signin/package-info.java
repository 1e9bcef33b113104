/**
 * Sign-in and TLS: their settings, the verification of tokens by Quarkus OIDC, browsers' sessions,
 * and the RPCs that tell clients where to sign in. Only {@code Issuer} reaches outside, and only
 * when sign-in is on. What a token then allows is decided in {@code turboprop.admin.access}.
 */
package turboprop.admin.edge.signin;
