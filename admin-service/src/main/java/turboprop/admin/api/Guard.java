package turboprop.admin.api;

import com.google.protobuf.Message;

/** Decides whether a request reaches its handler. The {@link RpcTable} asks it on every call. */
public interface Guard {
  /** Throws {@link Unauthenticated} or {@link PermissionDenied} unless the call may go ahead. */
  void check(String fullMethodName, Message request, Identity identity);
}
