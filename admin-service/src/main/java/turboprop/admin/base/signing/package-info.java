/** The secret key, shared by all admin replicas, that signs URLs and protects session cookies. */
package turboprop.admin.base.signing;
