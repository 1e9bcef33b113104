package turboprop.admin.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import flyteidl.admin.Project;
import flyteidl.admin.ProjectRegisterRequest;
import flyteidl.service.AdminServiceGrpc;
import flyteidl.service.DataProxyServiceGrpc;
import flyteidl.service.SignalServiceGrpc;
import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyChannelBuilder;
import io.quarkus.test.common.QuarkusTestResource;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.assertj.core.api.AbstractStringAssert;
import org.junit.jupiter.api.function.Executable;
import turboprop.runtime.config.PlatformSettings;
import turboprop.v1.TurbopropServiceGrpc;

/** The service under test, as a client sees it. Inject it into any Quarkus test. */
@Singleton
@QuarkusTestResource(TestServers.class)
public class AdminClient {
  private static final long DEADLINE_SECONDS = 120;

  private final int port;
  private final ManagedChannel channel;

  AdminClient(PlatformSettings platform) {
    port = platform.httpPort();
    channel =
        NettyChannelBuilder.forAddress("127.0.0.1", port)
            .usePlaintext()
            .maxInboundMessageSize(Integer.MAX_VALUE)
            .build();
  }

  /** Asserts that a call fails with this code, and goes on to its message. */
  public static AbstractStringAssert<?> refused(Status.Code code, Executable call) {
    Status status = assertThrows(StatusRuntimeException.class, call).getStatus();
    assertThat(status.getCode()).as("%s", status).isEqualTo(code);
    return assertThat(status.getDescription());
  }

  /** Registers a project that no other test uses. */
  public String newProject() {
    String id = "p" + UUID.randomUUID();
    admin()
        .registerProject(
            ProjectRegisterRequest.newBuilder()
                .setProject(Project.newBuilder().setId(id).setName("Scratch"))
                .build());
    return id;
  }

  public int port() {
    return port;
  }

  public Channel channel() {
    return channel;
  }

  public AdminServiceGrpc.AdminServiceBlockingStub admin() {
    return AdminServiceGrpc.newBlockingStub(channel)
        .withDeadlineAfter(DEADLINE_SECONDS, TimeUnit.SECONDS);
  }

  public DataProxyServiceGrpc.DataProxyServiceBlockingStub dataProxy() {
    return DataProxyServiceGrpc.newBlockingStub(channel)
        .withDeadlineAfter(DEADLINE_SECONDS, TimeUnit.SECONDS);
  }

  public SignalServiceGrpc.SignalServiceBlockingStub signals() {
    return SignalServiceGrpc.newBlockingStub(channel)
        .withDeadlineAfter(DEADLINE_SECONDS, TimeUnit.SECONDS);
  }

  public TurbopropServiceGrpc.TurbopropServiceBlockingStub turboprop() {
    return TurbopropServiceGrpc.newBlockingStub(channel)
        .withDeadlineAfter(DEADLINE_SECONDS, TimeUnit.SECONDS);
  }

  @PreDestroy
  void close() {
    channel.shutdownNow();
  }
}
