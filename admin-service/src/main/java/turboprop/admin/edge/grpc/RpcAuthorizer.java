package turboprop.admin.edge.grpc;

import com.google.protobuf.Message;
import io.smallrye.mutiny.Uni;
import java.util.Optional;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.error.PermissionDenied;
import turboprop.admin.base.error.Unauthenticated;

/** Decides whether a request reaches its handler. {@link Rpc} asks it on every call. */
public interface RpcAuthorizer {
  /** Throws {@link Unauthenticated} or {@link PermissionDenied} unless the call may go ahead. */
  void check(String fullMethodName, Message request, Identity identity);

  /** A further check of a call that has passed {@link #check}, if it depends on stored data. */
  default Optional<Uni<Void>> storedCheck(
      String fullMethodName, Message request, Identity identity) {
    return Optional.empty();
  }
}
