package turboprop.containers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.exception.NotFoundException;
import java.time.Duration;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.containers.wait.strategy.WaitStrategy;
import org.testcontainers.utility.DockerImageName;

/** Containers of images that the engine already has. A test is skipped if it lacks one. */
final class Containers {
  static final Duration TIMEOUT = Duration.ofMinutes(4);

  private static final int ENDED_BY_SIGTERM = 143;

  private Containers() {}

  /** One of the images that {@code make images} last built. */
  static GenericContainer<?> turboprop(String image) {
    return firstOf("make images", "turboprop/" + image + ":" + System.getProperty("image.tag"))
        .withEnv("JAVA_OPTS", "-XX:TieredStopAtLevel=1");
  }

  /** Never pulls, because in a registry the name may be somebody else's. */
  static GenericContainer<?> firstOf(String commandThatProvidesIt, String... images) {
    assumeTrue(DockerClientFactory.instance().isDockerAvailable(), "No Docker API answers");
    for (String image : images) {
      if (exists(image)) {
        GenericContainer<?> container = new GenericContainer<>(DockerImageName.parse(image));
        return container.withImagePullPolicy(name -> false);
      }
    }
    return abort("%s is missing: run `%s`".formatted(images[0], commandThatProvidesIt));
  }

  /** Waits until this shell command succeeds in the container. */
  static WaitStrategy succeeds(String command) {
    return Wait.forSuccessfulCommand(command).withStartupTimeout(TIMEOUT);
  }

  static String output(GenericContainer<?> container, String... command) throws Exception {
    var result = container.execInContainer(command);
    assertThat(result.getExitCode()).as(result.getStderr()).isZero();
    return result.getStdout().strip();
  }

  /** Sends SIGTERM, whereas Testcontainers' own stop kills. */
  static void stop(GenericContainer<?> container) {
    docker().stopContainerCmd(container.getContainerId()).withTimeout(60).exec();
  }

  static void assertStopsCleanly(GenericContainer<?> service) {
    stop(service);
    assertThat(service.getCurrentContainerInfo().getState().getExitCodeLong())
        .isEqualTo(ENDED_BY_SIGTERM);
    assertThat(service.getLogs()).contains("stopped in");
  }

  private static boolean exists(String image) {
    try {
      docker().inspectImageCmd(image).exec();
      return true;
    } catch (NotFoundException missing) {
      return false;
    }
  }

  private static DockerClient docker() {
    return DockerClientFactory.instance().client();
  }
}
