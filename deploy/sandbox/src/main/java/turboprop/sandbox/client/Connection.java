package turboprop.sandbox.client;

import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;
import turboprop.sandbox.Refusal;
import turboprop.v1.TurbopropServiceGrpc;
import turboprop.v1.TurbopropServiceGrpc.TurbopropServiceBlockingStub;

/** The {@code --endpoint} option, and a call to the admin that it names. */
final class Connection {
  private static final int DEADLINE_SECONDS = 60;

  @Option(
      names = "--endpoint",
      paramLabel = "HOST:PORT",
      scope = ScopeType.INHERIT,
      description = {
        "Turboprop's address; put https:// before it for TLS.",
        "Default: the one that pyflyte uses, else localhost:" + Endpoint.DEFAULT_PORT
      })
  private @Nullable String address;

  Endpoint endpoint() {
    return address == null ? Endpoint.of(ClientConfig.ofThisProcess()) : Endpoint.parse(address);
  }

  /** A channel that carries the user's token. The caller shuts it down. */
  ManagedChannel open() {
    try {
      return Channels.open(endpoint(), ClientConfig.ofThisProcess());
    } catch (StatusRuntimeException e) {
      throw new Refusal(describe(e.getStatus(), endpoint()));
    }
  }

  <T> T call(Function<TurbopropServiceBlockingStub, T> request) {
    ManagedChannel channel = open();
    try {
      return request.apply(
          TurbopropServiceGrpc.newBlockingStub(channel)
              .withDeadlineAfter(DEADLINE_SECONDS, TimeUnit.SECONDS));
    } catch (StatusRuntimeException e) {
      throw new Refusal(describe(e.getStatus(), endpoint()));
    } finally {
      channel.shutdownNow();
    }
  }

  private static String describe(Status status, Endpoint endpoint) {
    String detail = Objects.requireNonNullElse(status.getDescription(), status.getCode().name());
    Throwable cause = status.getCause();
    return switch (status.getCode()) {
      case UNAVAILABLE ->
          cause == null
              ? "%s is unavailable: %s".formatted(endpoint, detail)
              : "Cannot reach %s (%s): start Turboprop with 'turboprop up', or use --endpoint"
                  .formatted(endpoint, cause.getMessage());
      case DEADLINE_EXCEEDED ->
          "%s gave no answer within %d seconds".formatted(endpoint, DEADLINE_SECONDS);
      case UNIMPLEMENTED -> "%s is not Turboprop: use --endpoint".formatted(endpoint);
      case UNAUTHENTICATED ->
          "%s. Set %s, or client credentials in Flyte's client configuration"
              .formatted(detail, Channels.TOKEN_VARIABLE);
      default -> detail;
    };
  }
}
