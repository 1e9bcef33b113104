package turboprop.admin.edge.grpc;

import static java.util.stream.Collectors.toUnmodifiableMap;

import io.grpc.MethodDescriptor;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.admin.base.api.RpcProvider;

/** Every RPC that admin answers, by full method name. Two beans for one RPC stop the start. */
@Singleton
public final class RpcTable {
  private final Map<String, Rpc<?, ?>> byMethod;

  RpcTable(Instance<RpcProvider> providers, RpcAuthorizer authorizer) {
    byMethod =
        providers.stream()
            .flatMap(provider -> overridden(provider, authorizer))
            .collect(toUnmodifiableMap(rpc -> rpc.method().getFullMethodName(), rpc -> rpc));
  }

  public Optional<Rpc<?, ?>> find(String fullMethodName) {
    return Optional.ofNullable(byMethod.get(fullMethodName));
  }

  // Generated services take and give protobuf messages.
  @SuppressWarnings({"unchecked", "rawtypes"})
  private static Stream<Rpc<?, ?>> overridden(RpcProvider provider, RpcAuthorizer authorizer) {
    Stream.Builder<Rpc<?, ?>> rpcs = Stream.builder();
    for (MethodDescriptor<?, ?> rpc : provider.bindService().getServiceDescriptor().getMethods()) {
      for (Method method : provider.getClass().getDeclaredMethods()) {
        if (Modifier.isPublic(method.getModifiers())
            && method.getName().equalsIgnoreCase(rpc.getBareMethodName())) {
          method.setAccessible(true);
          rpcs.add(new Rpc(rpc, provider, method, authorizer));
        }
      }
    }
    return rpcs.build();
  }
}
