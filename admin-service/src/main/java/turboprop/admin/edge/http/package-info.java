/**
 * What every HTTP request passes through, gRPC included: the checks of its host, origin and caller,
 * and the limits on its size. Also the health check. No storage.
 */
package turboprop.admin.edge.http;
