/** What every HTTP request passes through, gRPC included, and the health check. No storage. */
package turboprop.admin.edge.http;
