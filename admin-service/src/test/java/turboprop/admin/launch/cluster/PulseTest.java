package turboprop.admin.launch.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.v1.InstanceStatus.Service.GATEWAY;
import static turboprop.v1.InstanceStatus.Service.PROPELLER;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import turboprop.v1.InstanceStatus;
import turboprop.workflow.Times;

class PulseTest {
  private static final Instant NOON = Instant.parse("2030-01-01T12:00:00Z");

  private final Pulse pulse = new Pulse();

  @Test
  void clusterNeedsBothServices() {
    assertThat(pulse.outage("east", NOON)).contains("has no live propeller or gateway");
    pulse.hear(beat(PROPELLER, "a").build(), NOON);
    pulse.hear(beat(GATEWAY, "a").setCluster("west").build(), NOON);
    assertThat(pulse.outage("east", NOON)).contains("has no live gateway");
    pulse.hear(beat(GATEWAY, "a").build(), NOON);
    assertThat(pulse.outage("east", NOON)).isEmpty();
  }

  @Test
  void silenceEndsAnInstanceAndItsReturnIsNews() {
    assertThat(pulse.hear(beat(GATEWAY, "a").build(), NOON)).isTrue();
    assertThat(pulse.hear(beat(GATEWAY, "a").build(), NOON.plusSeconds(3))).isFalse();
    assertThat(pulse.alive(GATEWAY, NOON.plusSeconds(14))).hasSize(1);
    assertThat(pulse.alive(GATEWAY, NOON.plusSeconds(15))).isEmpty();
    assertThat(pulse.hear(beat(GATEWAY, "a").build(), NOON.plusSeconds(60))).isTrue();
  }

  @Test
  void farewellEndsOnlyThatReplica() {
    pulse.hear(beat(GATEWAY, "a").build(), NOON);
    pulse.hear(beat(GATEWAY, "b").build(), NOON);
    pulse.hear(beat(GATEWAY, "a").setLeaving(true).build(), NOON);
    assertThat(pulse.alive(GATEWAY, NOON))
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
