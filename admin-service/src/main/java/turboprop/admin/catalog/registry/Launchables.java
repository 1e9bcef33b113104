package turboprop.admin.catalog.registry;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import flyteidl.admin.LaunchPlan;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import flyteidl.core.WorkflowMetadata;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.Collection;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.v1.BlobRef;
import turboprop.v1.LaunchPlanInterfaces;
import turboprop.workflow.compiler.SingleTaskWorkflow;

/** The catalog as the launch path sees it. A repeated launch costs no query. */
@Singleton
public final class Launchables {
  // Counted as serialized. On the heap it is some ten times that.
  private static final long CACHE_BYTES = 8L << 20;

  private final VersionStore versions;
  private final WorkflowRegistry workflows;
  private final LaunchPlanRegistry plans;
  private final Cache<Identifier, Launchable> cache =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(CACHE_BYTES)
          .<Identifier, Launchable>weigher((id, found) -> found.plan().getSerializedSize())
          .build();

  Launchables(VersionStore versions, WorkflowRegistry workflows, LaunchPlanRegistry plans) {
    this.versions = versions;
    this.workflows = workflows;
    this.plans = plans;
  }

  /** Takes a launch plan, or a task, whose workflow and launch plan are generated on first use. */
  public Uni<Launchable> get(Identifier id) {
    Launchable cached = cache.getIfPresent(id);
    if (cached != null) {
      return Uni.createFrom().item(cached);
    }
    return Uni.createFrom()
        .deferred(
            () ->
                id.getResourceType() == ResourceType.TASK
                    ? planAround(id)
                    : versions.get(VersionKind.LAUNCH_PLANS, id))
        .chain(row -> withWorkflow(row.toContent()))
        .invoke(found -> cache.put(id, found));
  }

  /** The interfaces of those of the launch plans that are registered. */
  public Uni<LaunchPlanInterfaces> interfaces(Collection<Identifier> launchPlanIds) {
    return plans.interfaces(launchPlanIds);
  }

  private Uni<LaunchPlanRow> planAround(Identifier task) {
    IdentifierRules.check(task, ResourceType.TASK);
    return versions
        .find(VersionKind.LAUNCH_PLANS, SingleTaskWorkflow.launchPlanId(task))
        .chain(
            found ->
                found.isPresent()
                    ? Uni.createFrom().item(found.get())
                    : versions
                        .get(VersionKind.TASKS, task)
                        .chain(workflows::around)
                        .chain(plans::around));
  }

  private Uni<Launchable> withWorkflow(LaunchPlan plan) {
    return versions
        .get(VersionKind.WORKFLOWS, plan.getSpec().getWorkflowId())
        .map(
            row ->
                new Launchable(
                    plan, row.identifier(), row.toOutline().getMetadata(), row.closure()));
  }

  /**
   * What a launch needs from the catalog. None of it ever changes.
   *
   * @param plan without its state and times
   * @param closure a serialized CompiledWorkflowClosure
   */
  public record Launchable(
      LaunchPlan plan, Identifier workflowId, WorkflowMetadata workflowMetadata, BlobRef closure) {}
}
