package turboprop.admin.edge.grpc;

import com.google.protobuf.Message;
import io.grpc.MethodDescriptor;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.api.Rpcs;

/**
 * Every RPC that admin answers, by full method name, each behind the {@link RpcAuthorizer}. It does
 * not change after start-up.
 */
@Singleton
public final class RpcTable {
  private final Map<String, Rpc<?, ?>> byMethod;

  RpcTable(Instance<RpcProvider> providers, RpcAuthorizer guard) {
    var collector = new Collector(guard);
    providers.forEach(provider -> provider.register(collector));
    byMethod = Map.copyOf(collector.byMethod);
  }

  public Optional<Rpc<?, ?>> find(String fullMethodName) {
    return Optional.ofNullable(byMethod.get(fullMethodName));
  }

  private static final class Collector implements Rpcs {
    private final Map<String, Rpc<?, ?>> byMethod = new HashMap<>();
    private final RpcAuthorizer guard;

    Collector(RpcAuthorizer guard) {
      this.guard = guard;
    }

    @Override
    public <Q extends Message, R extends Message> void unary(
        MethodDescriptor<Q, R> method, BiFunction<Q, Caller, Uni<R>> handler) {
      streaming(method, (request, caller) -> handler.apply(request, caller).toMulti());
    }

    @Override
    public <Q extends Message, R extends Message> void streaming(
        MethodDescriptor<Q, R> method, BiFunction<Q, Caller, Multi<R>> handler) {
      String name = method.getFullMethodName();
      Rpc<Q, R> guarded =
          new Rpc<>(
              method,
              (request, caller) -> {
                guard.check(name, request, caller.identity());
                return handler.apply(request, caller);
              });
      if (byMethod.put(name, guarded) != null) {
        throw new IllegalStateException(name + " has two handlers");
      }
    }
  }
}
