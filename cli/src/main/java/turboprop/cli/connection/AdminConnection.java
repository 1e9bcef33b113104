package turboprop.cli.connection;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.Message;
import flyteidl.service.AdminServiceGrpc;
import flyteidl.service.AdminServiceGrpc.AdminServiceBlockingStub;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import java.time.Duration;
import java.time.Instant;
import java.util.Iterator;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;
import turboprop.cli.CommandException;
import turboprop.v1.TurbopropServiceGrpc;
import turboprop.v1.TurbopropServiceGrpc.TurbopropServiceBlockingStub;

/** The {@code --endpoint} option, and calls to the admin that it names. */
public final class AdminConnection {
  private static final int DEADLINE_SECONDS = 60;
  private static final Duration RECONNECT_PAUSE = Duration.ofSeconds(1);
  private static final Duration RECONNECT_TIMEOUT = Duration.ofMinutes(10);

  /** An attempt to connect fails sooner than this, so a stream that lasted longer was connected. */
  private static final Duration CONNECTED_AFTER = Duration.ofMinutes(1);

  @Option(
      names = "--endpoint",
      paramLabel = "HOST:PORT",
      scope = ScopeType.INHERIT,
      description = {
        "Turboprop's address; put https:// before it for TLS.",
        "Default: the one that pyflyte uses, else localhost:" + AdminEndpoint.DEFAULT_PORT
      })
  private @Nullable String address;

  private @Nullable AdminEndpoint linked;

  /** Opened at the first call, and closed when the process ends. */
  private @Nullable ManagedChannel shared;

  private boolean reached;

  /** Uses the address in a console link, unless {@code --endpoint} is given. */
  public void follow(AdminEndpoint link) {
    if (address == null && !link.equals(endpoint())) {
      linked = link;
    }
  }

  public AdminEndpoint endpoint() {
    if (linked != null) {
      return linked;
    }
    return address == null
        ? AdminEndpoint.of(ClientConfig.ofThisProcess())
        : AdminEndpoint.parse(address);
  }

  /**
   * A channel that carries the user's token, except to an address that only a link names: anybody
   * can send a link. The caller shuts it down.
   */
  public ManagedChannel open() {
    try {
      return linked == null
          ? AdminChannels.open(endpoint(), ClientConfig.ofThisProcess())
          : AdminChannels.open(linked, Optional.empty(), Optional.empty());
    } catch (StatusRuntimeException e) {
      throw failure(e.getStatus());
    }
  }

  public <T> T call(Function<TurbopropServiceBlockingStub, T> request) {
    var api = TurbopropServiceGrpc.newBlockingStub(channel());
    return answer(() -> request.apply(api.withDeadlineAfter(DEADLINE_SECONDS, TimeUnit.SECONDS)));
  }

  public <T> T callFlyte(Function<AdminServiceBlockingStub, T> request) {
    var api = AdminServiceGrpc.newBlockingStub(channel());
    return answer(() -> request.apply(api.withDeadlineAfter(DEADLINE_SECONDS, TimeUnit.SECONDS)));
  }

  /**
   * Reads a stream to its end. If it breaks after admin has answered once, this reconnects.
   *
   * @param rest the request for what has not arrived yet
   * @param broken gets one message for each outage
   */
  public <Q, R extends Message> void stream(
      MethodDescriptor<Q, R> method, Supplier<Q> rest, Consumer<R> each, Consumer<String> broken) {
    Instant lost = null;
    boolean renewed = false;
    while (true) {
      Instant began = Instant.now();
      try {
        Iterator<R> items =
            ClientCalls.blockingServerStreamingCall(
                channel(), AdminChannels.withDeepAnswers(method), CallOptions.DEFAULT, rest.get());
        while (items.hasNext()) {
          reached = true;
          lost = null;
          renewed = false;
          each.accept(items.next());
        }
        return;
      } catch (StatusRuntimeException e) {
        // Admin ends a stream when its token expires. The next call fetches a new token.
        if (reached && !renewed && e.getStatus().getCode() == Status.Code.UNAUTHENTICATED) {
          renewed = true;
          continue;
        }
        Instant now = Instant.now();
        if (!reached || !isOutage(e.getStatus())) {
          throw failure(e.getStatus());
        }
        if (lost == null || now.isAfter(began.plus(CONNECTED_AFTER))) {
          lost = now;
          broken.accept("Lost the connection to %s. Reconnecting".formatted(endpoint()));
        } else if (now.isAfter(lost.plus(RECONNECT_TIMEOUT))) {
          throw failure(e.getStatus());
        }
        Uninterruptibles.sleepUninterruptibly(RECONNECT_PAUSE);
        channel().resetConnectBackoff();
      }
    }
  }

  private ManagedChannel channel() {
    if (shared == null) {
      shared = open();
    }
    return shared;
  }

  private <T> T answer(Supplier<T> call) {
    try {
      T answer = call.get();
      reached = true;
      return answer;
    } catch (StatusRuntimeException e) {
      throw failure(e.getStatus());
    }
  }

  /** A stream that a proxy or a stopping server resets ends in one of several codes. */
  private static boolean isOutage(Status status) {
    return switch (status.getCode()) {
      case UNAVAILABLE, CANCELLED, UNKNOWN -> true;
      case INTERNAL -> String.valueOf(status.getDescription()).contains("RST_STREAM");
      default -> false;
    };
  }

  private CommandException failure(Status status) {
    AdminEndpoint endpoint = endpoint();
    String detail = Objects.requireNonNullElse(status.getDescription(), status.getCode().name());
    if (status.getCode() == Status.Code.NOT_FOUND) {
      return new AdminNotFoundException(detail);
    }
    Throwable cause = status.getCause();
    return new CommandException(
        switch (status.getCode()) {
          case UNAVAILABLE ->
              cause == null
                  ? "%s is unavailable: %s".formatted(endpoint, detail)
                  : "Cannot reach %s (%s): start Turboprop with 'turboprop up', or use --endpoint"
                      .formatted(endpoint, cause.getMessage());
          case DEADLINE_EXCEEDED ->
              "%s gave no answer within %d seconds".formatted(endpoint, DEADLINE_SECONDS);
          case UNIMPLEMENTED -> "%s is not Turboprop: use --endpoint".formatted(endpoint);
          case UNAUTHENTICATED ->
              linked != null
                  ? "%s. No credentials go to an address that only a link names: use --endpoint"
                      .formatted(detail)
                  : "%s. Set %s, or client credentials in Flyte's client configuration"
                      .formatted(detail, AdminChannels.TOKEN_VARIABLE);
          default -> detail;
        });
  }

  public static final class AdminNotFoundException extends CommandException {

    public AdminNotFoundException(String message) {
      super(message);
    }
  }
}
