/**
 * Serves the {@code RpcProvider} beans by gRPC, and lists their methods for REST. It knows no
 * feature.
 *
 * <p>The beans extend Quarkus's generated Mutiny service classes, but this package binds them to
 * the server, because the generated {@code bindService()} is final and cannot keep two limits:
 *
 * <ul>
 *   <li>It parses a request before any interceptor runs, with protobuf's default parser. That stops
 *       at 100 nested messages, which a workflow with nested branches exceeds. It also bounds
 *       neither the unpacked size of a compressed request nor the number of its parts.
 *   <li>It subscribes to a stream with unbounded demand, so the transitions or the log that a slow
 *       client has not read would pile up in admin's memory.
 * </ul>
 */
package turboprop.admin.edge.grpc;
