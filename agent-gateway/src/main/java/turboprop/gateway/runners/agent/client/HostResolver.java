package turboprop.gateway.runners.agent.client;

import io.grpc.EquivalentAddressGroup;
import io.grpc.NameResolver;
import io.grpc.Status;
import io.grpc.StatusOr;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Resolves a name with an underscore, which gRPC's own resolver refuses and the system's takes. */
public final class HostResolver extends NameResolver {
  /** It may block. */
  public interface Lookup {
    InetAddress[] addressesOf(String name) throws UnknownHostException;
  }

  private final AgentEndpoint.Host host;
  private final Lookup lookup;
  private final Executor blocking;
  private final AtomicBoolean resolving = new AtomicBoolean();
  private @Nullable Listener2 listener;

  private HostResolver(AgentEndpoint.Host host, Lookup lookup, Executor blocking) {
    this.host = host;
    this.lookup = lookup;
    this.blocking = blocking;
  }

  static NameResolver.Factory factory(AgentEndpoint.Host host, Lookup lookup) {
    return new NameResolver.Factory() {
      @Override
      public NameResolver newNameResolver(URI target, NameResolver.Args args) {
        return new HostResolver(host, lookup, Objects.requireNonNull(args.getOffloadExecutor()));
      }

      @Override
      public String getDefaultScheme() {
        return "dns";
      }
    };
  }

  @Override
  public String getServiceAuthority() {
    return host.name() + ":" + host.port();
  }

  @Override
  public void start(Listener2 channel) {
    listener = channel;
    refresh();
  }

  @Override
  public void refresh() {
    Listener2 channel = Objects.requireNonNull(listener);
    if (resolving.compareAndSet(false, true)) {
      blocking.execute(
          () -> {
            StatusOr<List<EquivalentAddressGroup>> found = resolve();
            resolving.set(false);
            channel.onResult(ResolutionResult.newBuilder().setAddressesOrError(found).build());
          });
    }
  }

  @Override
  public void shutdown() {}

  private StatusOr<List<EquivalentAddressGroup>> resolve() {
    try {
      return StatusOr.fromValue(
          Arrays.stream(lookup.addressesOf(host.name()))
              .map(each -> new EquivalentAddressGroup(new InetSocketAddress(each, host.port())))
              .toList());
    } catch (UnknownHostException e) {
      return StatusOr.fromStatus(
          Status.UNAVAILABLE.withDescription("Cannot resolve " + host.name()).withCause(e));
    }
  }
}
