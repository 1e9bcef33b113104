package turboprop.gateway.runners.agent.client;

import io.grpc.netty.NettyChannelBuilder;
import io.vertx.core.json.DecodeException;
import io.vertx.core.json.JsonObject;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** gRPC's JSON settings for a channel, in the form that gRPC takes them. */
public record ServiceConfig(Map<String, ?> values) {
  public static final ServiceConfig NONE = new ServiceConfig(Map.of());

  static ServiceConfig parse(String json) {
    if (json.isBlank()) {
      return NONE;
    }
    try {
      Map<String, ?> values = withDoubles(new JsonObject(json).getMap());
      // Only building a channel checks the settings. One that gets no call never connects.
      NettyChannelBuilder.forTarget("dns:///localhost")
          .usePlaintext()
          .disableRetry()
          .defaultServiceConfig(values)
          .build()
          .shutdown();
      return new ServiceConfig(values);
    } catch (DecodeException | IllegalStateException e) {
      String cause = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
      throw new IllegalArgumentException("must be a gRPC service config in JSON: " + cause, e);
    }
  }

  private static Map<String, ?> withDoubles(Map<?, ?> map) {
    Map<String, Object> converted = new LinkedHashMap<>();
    map.forEach((key, value) -> converted.put(key.toString(), convert(value)));
    return converted;
  }

  private static Object convert(Object value) {
    if (value instanceof Map<?, ?> map) {
      return withDoubles(map);
    }
    if (value instanceof List<?> list) {
      return list.stream().map(ServiceConfig::convert).toList();
    }
    return value instanceof Number number ? number.doubleValue() : value;
  }
}
