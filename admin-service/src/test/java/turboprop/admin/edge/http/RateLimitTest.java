package turboprop.admin.edge.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import turboprop.admin.base.error.ResourceExhausted;

class RateLimitTest {
  @Test
  void eachCallerGetsABurstAndThenOneRequestPerInterval() {
    var nanos = new AtomicLong();
    var limit = new RateLimit("requests", 2, Duration.ofNanos(10), nanos::get);

    limit.admit("a");
    limit.admit("a");
    assertThatThrownBy(() -> limit.admit("a")).isInstanceOf(ResourceExhausted.class);
    limit.admit("b");

    nanos.addAndGet(10);
    limit.admit("a");
    assertThatThrownBy(() -> limit.admit("a")).isInstanceOf(ResourceExhausted.class);
  }

  @Test
  void theAddressesOfOneIpv6NetworkAreOneCaller() {
    assertThat(RateLimit.network("2001:db8::1"))
        .isEqualTo(RateLimit.network("2001:db8::2%eth0"))
        .isNotEqualTo(RateLimit.network("2001:db8:0:1::1"));
    assertThat(RateLimit.network("192.0.2.1")).isNotEqualTo(RateLimit.network("192.0.2.2"));
  }
}
