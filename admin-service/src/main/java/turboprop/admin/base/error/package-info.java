/** The refusals that a caller can act on, each with its own gRPC status. */
package turboprop.admin.base.error;
