package turboprop.admin.cluster;

import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

/** A replica is not ready until it knows which clusters are alive. */
@Readiness
@Singleton
class HeartbeatsRead implements HealthCheck {
  private final Clusters clusters;

  HeartbeatsRead(Clusters clusters) {
    this.clusters = clusters;
  }

  @Override
  public HealthCheckResponse call() {
    return HealthCheckResponse.named("admin heartbeats").status(clusters.isInformed()).build();
  }
}
