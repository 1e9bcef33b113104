/**
 * The secret key that all admin replicas share, the keys derived from it, and the key files that a
 * Flyte installation brings. They sign URLs and tokens, and protect session cookies.
 */
package turboprop.admin.base.signing;
