package turboprop.admin.history.recording;

import flyteidl.core.Identifier;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import turboprop.admin.catalog.registry.Launchables;
import turboprop.runtime.blob.Blobs;
import turboprop.v1.BlobRef;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.LaunchPlansResolved;
import turboprop.v1.Transition;

/**
 * Looks up the launch plans that dynamic graphs refer to. This takes connections and writes blobs,
 * so it is done outside any transaction.
 */
@Singleton
class LaunchPlanAnswers {
  private final Launchables launchables;
  private final Blobs blobs;

  LaunchPlanAnswers(Launchables launchables, Blobs blobs) {
    this.launchables = launchables;
    this.blobs = blobs;
  }

  Uni<ExecutionEvent.Builder> answer(Transition request) {
    List<Identifier> plans = request.getLaunchPlansRequested().getLaunchPlansList();
    return launchables
        .interfaces(plans.stream().filter(LaunchPlanAnswers::couldBeRegistered).toList())
        .chain(found -> blobs.store(found.toByteString()))
        .map(blob -> answer(request, blob));
  }

  /** A task wrote these ids, and PostgreSQL refuses even to look for one with a NUL. */
  private static boolean couldBeRegistered(Identifier id) {
    return (id.getProject() + id.getDomain() + id.getName() + id.getVersion()).indexOf('\0') < 0;
  }

  private static ExecutionEvent.Builder answer(Transition request, BlobRef interfaces) {
    return ExecutionEvent.newBuilder()
        .setExecution(request.getExecution().getRef())
        .setLaunchPlansResolved(
            LaunchPlansResolved.newBuilder()
                .setRequester(request.getLaunchPlansRequested().getRequester())
                .setInterfaces(interfaces));
  }
}
