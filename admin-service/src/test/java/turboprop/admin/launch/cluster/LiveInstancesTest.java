package turboprop.admin.launch.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.v1.InstanceStatus.Service.GATEWAY;
import static turboprop.v1.InstanceStatus.Service.PROPELLER;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import turboprop.v1.InstanceStatus;
import turboprop.workflow.Times;

class LiveInstancesTest {
  private static final Instant NOON = Instant.parse("2030-01-01T12:00:00Z");

  private final LiveInstances instances = new LiveInstances();

  @Test
  void clusterNeedsBothServices() {
    assertThat(instances.outage("east", NOON)).contains("has no live propeller or gateway");
    instances.hear(beat(PROPELLER, "a").build(), NOON);
    instances.hear(beat(GATEWAY, "a").setCluster("west").build(), NOON);
    assertThat(instances.outage("east", NOON)).contains("has no live gateway");
    instances.hear(beat(GATEWAY, "a").build(), NOON);
    assertThat(instances.outage("east", NOON)).isEmpty();
  }

  @Test
  void silenceEndsAnInstanceAndItsReturnIsNews() {
    assertThat(instances.hear(beat(GATEWAY, "a").build(), NOON)).isTrue();
    assertThat(instances.hear(beat(GATEWAY, "a").build(), NOON.plusSeconds(3))).isFalse();
    assertThat(instances.alive(GATEWAY, NOON.plusSeconds(14))).hasSize(1);
    assertThat(instances.alive(GATEWAY, NOON.plusSeconds(15))).isEmpty();
    assertThat(instances.hear(beat(GATEWAY, "a").build(), NOON.plusSeconds(60))).isTrue();
  }

  @Test
  void farewellEndsOnlyThatReplica() {
    instances.hear(beat(GATEWAY, "a").build(), NOON);
    instances.hear(beat(GATEWAY, "b").build(), NOON);
    instances.hear(beat(GATEWAY, "a").setLeaving(true).build(), NOON);
    assertThat(instances.alive(GATEWAY, NOON))
        .extracting(InstanceStatus::getInstance)
        .containsExactly("b");
  }

  private static InstanceStatus.Builder beat(InstanceStatus.Service service, String instance) {
    return InstanceStatus.newBuilder()
        .setCluster("east")
        .setService(service)
        .setInstance(instance)
        .setInterval(Times.proto(Duration.ofSeconds(3)));
  }
}
