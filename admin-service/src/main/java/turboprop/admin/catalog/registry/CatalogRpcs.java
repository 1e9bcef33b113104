package turboprop.admin.catalog.registry;

import flyteidl.admin.ActiveLaunchPlanListRequest;
import flyteidl.admin.ActiveLaunchPlanRequest;
import flyteidl.admin.LaunchPlan;
import flyteidl.admin.LaunchPlanCreateRequest;
import flyteidl.admin.LaunchPlanCreateResponse;
import flyteidl.admin.LaunchPlanList;
import flyteidl.admin.LaunchPlanState;
import flyteidl.admin.LaunchPlanUpdateRequest;
import flyteidl.admin.LaunchPlanUpdateResponse;
import flyteidl.admin.ObjectGetRequest;
import flyteidl.admin.ResourceListRequest;
import flyteidl.admin.Task;
import flyteidl.admin.TaskCreateRequest;
import flyteidl.admin.TaskCreateResponse;
import flyteidl.admin.TaskList;
import flyteidl.admin.Workflow;
import flyteidl.admin.WorkflowCreateRequest;
import flyteidl.admin.WorkflowCreateResponse;
import flyteidl.admin.WorkflowList;
import flyteidl.service.MutinyAdminServiceGrpc.AdminServiceImplBase;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.listing.ListQuery;

/** The calls that concern versions of tasks, workflows and launch plans. */
@Singleton
@Typed(RpcProvider.class)
final class CatalogRpcs extends AdminServiceImplBase implements RpcProvider {
  private final TaskRegistry tasks;
  private final WorkflowRegistry workflows;
  private final LaunchPlanRegistry plans;
  private final LaunchPlanActivation activation;
  private final VersionStore versions;

  CatalogRpcs(
      TaskRegistry tasks,
      WorkflowRegistry workflows,
      LaunchPlanRegistry plans,
      LaunchPlanActivation activation,
      VersionStore versions) {
    this.tasks = tasks;
    this.workflows = workflows;
    this.plans = plans;
    this.activation = activation;
    this.versions = versions;
  }

  @Override
  public Uni<TaskCreateResponse> createTask(TaskCreateRequest request) {
    return tasks.register(request).replaceWith(TaskCreateResponse.getDefaultInstance());
  }

  @Override
  public Uni<Task> getTask(ObjectGetRequest request) {
    return versions.get(VersionKind.TASKS, request.getId()).map(TaskRow::toTask);
  }

  @Override
  public Uni<TaskList> listTasks(ResourceListRequest request) {
    return versions
        .list(VersionKind.TASKS, VersionKind.TASKS.query(request), TaskRow::toTask)
        .map(page -> page.into(TaskList.newBuilder()::addAllTasks).build());
  }

  @Override
  public Uni<WorkflowCreateResponse> createWorkflow(WorkflowCreateRequest request) {
    return workflows.register(request).replaceWith(WorkflowCreateResponse.getDefaultInstance());
  }

  @Override
  public Uni<Workflow> getWorkflow(ObjectGetRequest request) {
    return workflows.get(request.getId());
  }

  @Override
  public Uni<WorkflowList> listWorkflows(ResourceListRequest request) {
    return versions
        .list(VersionKind.WORKFLOWS, VersionKind.WORKFLOWS.query(request), WorkflowRow::toSummary)
        .map(page -> page.into(WorkflowList.newBuilder()::addAllWorkflows).build());
  }

  @Override
  public Uni<LaunchPlanCreateResponse> createLaunchPlan(LaunchPlanCreateRequest request) {
    return plans.register(request).replaceWith(LaunchPlanCreateResponse.getDefaultInstance());
  }

  @Override
  public Uni<LaunchPlan> getLaunchPlan(ObjectGetRequest request) {
    return versions.get(VersionKind.LAUNCH_PLANS, request.getId()).map(LaunchPlanRow::toLaunchPlan);
  }

  @Override
  public Uni<LaunchPlanList> listLaunchPlans(ResourceListRequest request) {
    return listPlans(VersionKind.LAUNCH_PLANS.query(request));
  }

  @Override
  public Uni<LaunchPlanUpdateResponse> updateLaunchPlan(LaunchPlanUpdateRequest request) {
    return activation
        .set(request.getId(), request.getState(), Caller.current().identity())
        .replaceWith(LaunchPlanUpdateResponse.getDefaultInstance());
  }

  @Override
  public Uni<LaunchPlan> getActiveLaunchPlan(ActiveLaunchPlanRequest request) {
    return activation.getActive(request.getId());
  }

  @Override
  public Uni<LaunchPlanList> listActiveLaunchPlans(ActiveLaunchPlanListRequest request) {
    return listPlans(activeOnly(request));
  }

  private Uni<LaunchPlanList> listPlans(ListQuery query) {
    return versions
        .list(VersionKind.LAUNCH_PLANS, query, LaunchPlanRow::toLaunchPlan)
        .map(page -> page.into(LaunchPlanList.newBuilder()::addAllLaunchPlans).build());
  }

  private static ListQuery activeOnly(ActiveLaunchPlanListRequest request) {
    var query =
        VersionKind.LAUNCH_PLANS
            .listing()
            .query("", request.getSortBy(), request.getLimit(), request.getToken());
    return VersionKind.within(query, request.getProject(), request.getDomain())
        .where("v.state = " + LaunchPlanState.ACTIVE_VALUE);
  }
}
