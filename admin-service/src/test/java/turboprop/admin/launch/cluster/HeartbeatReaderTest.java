package turboprop.admin.launch.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.launch.launcher.LaunchDriver.eventually;

import com.google.protobuf.ByteString;
import io.quarkus.test.junit.QuarkusTest;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.machine.Records;
import turboprop.runtime.topic.Publisher;
import turboprop.state.v1.Outgoing;
import turboprop.v1.InstanceStatus;
import turboprop.workflow.Times;

@QuarkusTest
class HeartbeatReaderTest {
  private final Publisher publisher;
  private final PlatformSettings platform;
  private final LiveInstances instances = new LiveInstances();

  HeartbeatReaderTest(Publisher publisher, PlatformSettings platform) {
    this.publisher = publisher;
    this.platform = platform;
  }

  @Test
  void newReplicaJudgesTheBacklogByItsAgeAndNewsByItsArrival() {
    Instant yesterday = Instant.now().minus(Duration.ofDays(1));
    Outgoing unreadable =
        beat("noise", yesterday).toBuilder().setValue(ByteString.copyFromUtf8("?")).build();
    send(beat("long-dead", yesterday), unreadable, beat("recent", Instant.now()));
    var reader =
        new HeartbeatReader(
            Map.of("bootstrap.servers", platform.bootstrapServers()), instances, () -> {});
    reader.start();
    try {
      eventually(reader::isCaughtUp, Boolean::booleanValue);
      assertThat(alive()).contains("recent").doesNotContain("long-dead");

      send(beat("slow-clock", yesterday));
      eventually(this::alive, clusters -> clusters.contains("slow-clock"));
    } finally {
      reader.stop();
    }
  }

  private List<String> alive() {
    return instances.alive(InstanceStatus.Service.PROPELLER, Instant.now()).stream()
        .map(InstanceStatus::getCluster)
        .toList();
  }

  private void send(Outgoing... records) {
    publisher.send(List.of(records)).await().indefinitely();
  }

  private static Outgoing beat(String cluster, Instant sentAt) {
    return Records.of(
        InstanceStatus.newBuilder()
            .setCluster(cluster)
            .setService(InstanceStatus.Service.PROPELLER)
            .setSentAt(Times.timestamp(sentAt))
            .setInterval(Times.proto(Duration.ofHours(1)))
            .build());
  }
}
