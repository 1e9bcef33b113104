/**
 * Serves the {@code RpcTable} by REST: routes and an OpenAPI document derived from the protos'
 * annotations, and streams as server-sent events. It knows no handler and no storage.
 */
package turboprop.admin.edge.rest;
