package turboprop.admin.api;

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

/** Every RPC that admin answers, by full method name. It does not change after start-up. */
@Singleton
public final class RpcTable {
  private final Map<String, Rpc<?, ?>> byMethod;

  RpcTable(Instance<RpcProvider> providers) {
    var collector = new Collector();
    providers.forEach(provider -> provider.register(collector));
    byMethod = Map.copyOf(collector.byMethod);
  }

  public Optional<Rpc<?, ?>> find(String fullMethodName) {
    return Optional.ofNullable(byMethod.get(fullMethodName));
  }

  private static final class Collector implements Rpcs {
    private final Map<String, Rpc<?, ?>> byMethod = new HashMap<>();

    @Override
    public <Q extends Message, R extends Message> void unary(
        MethodDescriptor<Q, R> method, BiFunction<Q, Caller, Uni<R>> handler) {
      streaming(method, (request, caller) -> handler.apply(request, caller).toMulti());
    }

    @Override
    public <Q extends Message, R extends Message> void streaming(
        MethodDescriptor<Q, R> method, BiFunction<Q, Caller, Multi<R>> handler) {
      if (byMethod.put(method.getFullMethodName(), new Rpc<>(method, handler)) != null) {
        throw new IllegalStateException(method.getFullMethodName() + " has two handlers");
      }
    }
  }
}
