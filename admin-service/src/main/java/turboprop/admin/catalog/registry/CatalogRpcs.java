package turboprop.admin.catalog.registry;

import flyteidl.admin.ActiveLaunchPlanListRequest;
import flyteidl.admin.LaunchPlanCreateResponse;
import flyteidl.admin.LaunchPlanList;
import flyteidl.admin.LaunchPlanState;
import flyteidl.admin.LaunchPlanUpdateResponse;
import flyteidl.admin.TaskCreateResponse;
import flyteidl.admin.TaskList;
import flyteidl.admin.WorkflowCreateResponse;
import flyteidl.admin.WorkflowList;
import flyteidl.service.AdminServiceGrpc;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.api.Rpcs;
import turboprop.admin.base.listing.ListQuery;

/** The calls that concern versions of tasks, workflows and launch plans. */
@Singleton
final class CatalogRpcs implements RpcProvider {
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
  public void register(Rpcs rpcs) {
    registerTasks(rpcs);
    registerWorkflows(rpcs);
    registerLaunchPlans(rpcs);
  }

  private void registerTasks(Rpcs rpcs) {
    rpcs.unary(
        AdminServiceGrpc.getCreateTaskMethod(),
        (request, caller) ->
            tasks.register(request).replaceWith(TaskCreateResponse.getDefaultInstance()));
    rpcs.unary(
        AdminServiceGrpc.getGetTaskMethod(),
        (request, caller) -> versions.get(VersionKind.TASKS, request.getId()).map(TaskRow::toTask));
    rpcs.unary(
        AdminServiceGrpc.getListTasksMethod(),
        (request, caller) -> listTasks(VersionKind.TASKS.query(request)));
  }

  private void registerWorkflows(Rpcs rpcs) {
    rpcs.unary(
        AdminServiceGrpc.getCreateWorkflowMethod(),
        (request, caller) ->
            workflows.register(request).replaceWith(WorkflowCreateResponse.getDefaultInstance()));
    rpcs.unary(
        AdminServiceGrpc.getGetWorkflowMethod(),
        (request, caller) -> workflows.get(request.getId()));
    rpcs.unary(
        AdminServiceGrpc.getListWorkflowsMethod(),
        (request, caller) -> listWorkflows(VersionKind.WORKFLOWS.query(request)));
  }

  private void registerLaunchPlans(Rpcs rpcs) {
    rpcs.unary(
        AdminServiceGrpc.getCreateLaunchPlanMethod(),
        (request, caller) ->
            plans.register(request).replaceWith(LaunchPlanCreateResponse.getDefaultInstance()));
    rpcs.unary(
        AdminServiceGrpc.getGetLaunchPlanMethod(),
        (request, caller) ->
            versions
                .get(VersionKind.LAUNCH_PLANS, request.getId())
                .map(LaunchPlanRow::toLaunchPlan));
    rpcs.unary(
        AdminServiceGrpc.getListLaunchPlansMethod(),
        (request, caller) -> listPlans(VersionKind.LAUNCH_PLANS.query(request)));
    rpcs.unary(
        AdminServiceGrpc.getUpdateLaunchPlanMethod(),
        (request, caller) ->
            activation
                .set(request.getId(), request.getState(), caller.identity())
                .replaceWith(LaunchPlanUpdateResponse.getDefaultInstance()));
    rpcs.unary(
        AdminServiceGrpc.getGetActiveLaunchPlanMethod(),
        (request, caller) -> activation.getActive(request.getId()));
    rpcs.unary(
        AdminServiceGrpc.getListActiveLaunchPlansMethod(),
        (request, caller) -> listPlans(activeOnly(request)));
  }

  private Uni<TaskList> listTasks(ListQuery query) {
    return versions
        .list(VersionKind.TASKS, query, TaskRow::toTask)
        .map(
            page -> TaskList.newBuilder().addAllTasks(page.items()).setToken(page.token()).build());
  }

  private Uni<WorkflowList> listWorkflows(ListQuery query) {
    return versions
        .list(VersionKind.WORKFLOWS, query, WorkflowRow::toSummary)
        .map(
            page ->
                WorkflowList.newBuilder()
                    .addAllWorkflows(page.items())
                    .setToken(page.token())
                    .build());
  }

  private Uni<LaunchPlanList> listPlans(ListQuery query) {
    return versions
        .list(VersionKind.LAUNCH_PLANS, query, LaunchPlanRow::toLaunchPlan)
        .map(
            page ->
                LaunchPlanList.newBuilder()
                    .addAllLaunchPlans(page.items())
                    .setToken(page.token())
                    .build());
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
