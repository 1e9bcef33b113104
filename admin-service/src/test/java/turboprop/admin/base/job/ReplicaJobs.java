package turboprop.admin.base.job;

import io.quarkus.arc.Arc;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.quarkus.scheduler.Scheduler;

/** The background jobs of a second replica, which a test starts and stops. */
public final class ReplicaJobs {
  public final BackgroundJobs jobs =
      new BackgroundJobs(Arc.container().instance(Scheduler.class).get());

  public void start() {
    jobs.start(new StartupEvent());
  }

  public void stop() {
    jobs.stop(new ShutdownEvent());
  }
}
