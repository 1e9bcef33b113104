package turboprop.admin.launch.cluster;

import io.smallrye.health.api.HealthGroup;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

/**
 * A replica is not ready until it knows which clusters are alive. The group "serving" has no other
 * check: an outage hits all replicas alike, and a load balancer should keep them for the calls that
 * still work.
 */
@Readiness
@HealthGroup("serving")
@Singleton
class HeartbeatReadiness implements HealthCheck {
  private final Clusters clusters;

  HeartbeatReadiness(Clusters clusters) {
    this.clusters = clusters;
  }

  @Override
  public HealthCheckResponse call() {
    return HealthCheckResponse.named("admin heartbeats").status(clusters.isInformed()).build();
  }
}
