package turboprop.runtime.topic;

import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;
import turboprop.runtime.health.Probe;

/** Sends a request to a broker. SmallRye's check only counts connections, and so misses a hang. */
@Readiness
@Singleton
class KafkaReadiness implements HealthCheck {
  private final Admin admin;
  private final Probe probe = new Probe("kafka", this::describeCluster);

  KafkaReadiness(KafkaAdmins admins) {
    admin = admins.shared();
  }

  @Override
  public HealthCheckResponse call() {
    return probe.call();
  }

  private Uni<?> describeCluster() {
    var options = new DescribeClusterOptions().timeoutMs((int) Probe.TIMEOUT.toMillis());
    return Uni.createFrom()
        .completionStage(admin.describeCluster(options).nodes().toCompletionStage());
  }
}
