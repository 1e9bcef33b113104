package turboprop.admin.edge.grpc;

import com.google.protobuf.Message;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.error.PermissionDenied;
import turboprop.admin.base.error.Unauthenticated;

/** Decides whether a request reaches its handler. {@link Rpc} asks it on every call. */
public interface RpcAuthorizer {
  /** Throws {@link Unauthenticated} or {@link PermissionDenied} unless the call may go ahead. */
  void check(String fullMethodName, Message request, Identity identity);
}
