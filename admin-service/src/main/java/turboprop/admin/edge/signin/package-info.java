/**
 * Sign-in and TLS: their settings, which kind of credential is checked by what, and the RPCs that
 * tell clients where to sign in. The parts are in the packages {@code oidc}, {@code browser},
 * {@code authserver} and {@code tasktoken}. What a token allows is decided in {@code access}.
 */
package turboprop.admin.edge.signin;
