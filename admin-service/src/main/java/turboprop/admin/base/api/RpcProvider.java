package turboprop.admin.base.api;

import io.grpc.ServerServiceDefinition;

/**
 * A bean that extends one of Quarkus's generated Mutiny service classes, and overrides the methods
 * that belong to its subject. Admin serves those by gRPC and by REST.
 *
 * <p>Annotate the bean with {@code @Typed(RpcProvider.class)}. Quarkus otherwise insists on binding
 * it directly, without the limits and access rules of {@code turboprop.admin.edge.grpc}.
 *
 * <p>A method runs on an event loop, and may either throw an {@code ApiError} or fail with one. A
 * stream's items are requested only as fast as the client reads, and cancelled when it leaves.
 */
public interface RpcProvider {
  /** The generated class implements this. */
  ServerServiceDefinition bindService();
}
