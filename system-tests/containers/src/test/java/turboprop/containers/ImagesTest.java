package turboprop.containers;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.containers.Containers.TIMEOUT;
import static turboprop.containers.Containers.output;
import static turboprop.containers.Containers.stop;
import static turboprop.containers.Containers.succeeds;
import static turboprop.containers.Containers.turboprop;

import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.PortBinding;
import com.github.dockerjava.api.model.Ports;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.testcontainers.containers.startupcheck.OneShotStartupCheckStrategy;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.builder.Transferable;

/** Runs the sandbox's image, both as a sandbox and as the Kafka and PostgreSQL of the services. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class ImagesTest {
  private static final int PORT = 30080;

  @Test
  void theServicesFormAHealthyClusterAndStopOnSigterm() throws Exception {
    try (var servers = turboprop("sandbox");
        var admin = turboprop("admin");
        var propeller = turboprop("propeller");
        var gateway = turboprop("gateway")) {
      servers
          .withCommand("servers", "--data-dir", "/data/servers")
          .withNetworkMode("none")
          .waitingFor(Wait.forLogMessage(".*are ready.*\\n", 1).withStartupTimeout(TIMEOUT))
          .start();
      String settings = output(servers, "cat", "/data/servers/servers.yaml");
      var services = List.of(admin, propeller, gateway);
      for (var service : services) {
        service
            .withNetworkMode("container:" + servers.getContainerId())
            .withCopyToContainer(Transferable.of(settings), "/etc/servers.yaml")
            .withEnv("TURBOPROP_CONFIG", "/etc/servers.yaml")
            .withEnv("TURBOPROP_KAFKA_PARTITIONS", "1")
            .withEnv("TURBOPROP_HTTP_HOST", "127.0.0.1")
            .withEnv("TURBOPROP_HTTP_PORT", String.valueOf(PORT + services.indexOf(service)))
            .waitingFor(succeeds("probe"))
            .start();
        assertThat(output(service, "stat", "--format=%u", "/proc/1")).isEqualTo("10001");
      }

      succeeds("turboprop clusters | grep -qw healthy").waitUntilReady(servers);

      services.forEach(Containers::assertStopsCleanly);
    }
  }

  @Test
  void theSandboxAnswersOnAPublishedPort() {
    var onLoopback = new PortBinding(Ports.Binding.bindIp("127.0.0.1"), ExposedPort.tcp(PORT));
    try (var sandbox = turboprop("sandbox")) {
      sandbox
          .withEnv("TURBOPROP_AUTH_ALLOW_ANONYMOUS", "true")
          .withExposedPorts(PORT)
          .withCreateContainerCmdModifier(
              create -> Objects.requireNonNull(create.getHostConfig()).withPortBindings(onLoopback))
          .waitingFor(Wait.forHttp("/healthcheck").withStartupTimeout(TIMEOUT))
          .start();

      stop(sandbox);

      assertThat(sandbox.getLogs()).contains("Turboprop has stopped.");
    }
  }

  @Test
  void withoutSignInTheSandboxNeedsTheExplicitSetting() {
    try (var sandbox = turboprop("sandbox")) {
      sandbox
          .withNetworkMode("none")
          .withCreateContainerCmdModifier(
              create -> create.withEntrypoint("sh", "-c", "turboprop up; echo status $?"))
          .withStartupCheckStrategy(new OneShotStartupCheckStrategy().withTimeout(TIMEOUT))
          .start();

      assertThat(sandbox.getLogs()).contains("turboprop.auth.allowAnonymous", "status 1");
    }
  }
}
