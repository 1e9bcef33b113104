package turboprop.admin.base.api;

import com.google.protobuf.Message;
import io.grpc.MethodDescriptor;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.function.BiFunction;
import turboprop.admin.base.error.ApiError;

/**
 * Where an {@link RpcProvider} registers its handlers. A handler runs on an event loop, and may
 * either throw an {@link ApiError} or fail with one.
 */
public interface Rpcs {
  <Q extends Message, R extends Message> void unary(
      MethodDescriptor<Q, R> method, BiFunction<Q, Caller, Uni<R>> handler);

  /** Items are requested only as fast as the client reads, and cancelled when it leaves. */
  <Q extends Message, R extends Message> void streaming(
      MethodDescriptor<Q, R> method, BiFunction<Q, Caller, Multi<R>> handler);
}
