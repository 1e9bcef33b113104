package turboprop.admin.catalog.registry;

import flyteidl.admin.ResourceListRequest;
import flyteidl.core.ResourceType;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.listing.ListQuery;
import turboprop.admin.base.listing.ListSchema;
import turboprop.admin.base.name.IdentifierRules;

/** The table, class and list fields of one kind of entity. Lists call the table {@code v}. */
record VersionKind<R extends VersionRow>(
    ResourceType type, Class<R> entity, String table, ListSchema listing) {
  static final VersionKind<TaskRow> TASKS =
      new VersionKind<>(
          ResourceType.TASK,
          TaskRow.class,
          "admin.tasks",
          ListSchema.of("task", "admin.tasks v", CatalogFields.task("v."::concat), "v.id"));
  static final VersionKind<WorkflowRow> WORKFLOWS =
      new VersionKind<>(
          ResourceType.WORKFLOW,
          WorkflowRow.class,
          "admin.workflows",
          ListSchema.of(
              "workflow", "admin.workflows v", CatalogFields.workflow("v."::concat), "v.id"));
  static final VersionKind<LaunchPlanRow> LAUNCH_PLANS =
      new VersionKind<>(
          ResourceType.LAUNCH_PLAN,
          LaunchPlanRow.class,
          "admin.launch_plans",
          ListSchema.of(
                  "launch_plan",
                  "admin.launch_plans v",
                  CatalogFields.launchPlan("v."::concat),
                  "v.id")
              .guarded(
                  "workflow",
                  "exists (select from admin.workflows w where w.id = v.workflow_id and %s)",
                  CatalogFields.workflow("w."::concat)));

  static VersionKind<?> of(ResourceType type) {
    return type == ResourceType.LAUNCH_PLAN ? LAUNCH_PLANS : described(type);
  }

  static VersionKind<? extends DescribedRow> described(ResourceType type) {
    return switch (type) {
      case TASK -> TASKS;
      case WORKFLOW -> WORKFLOWS;
      default ->
          throw new InvalidRequest(
              "Only tasks and workflows have descriptions, and resource_type is " + type);
    };
  }

  ListQuery query(ResourceListRequest request) {
    var id = request.getId();
    var query =
        listing.query(
            request.getFilters(), request.getSortBy(), request.getLimit(), request.getToken());
    return within(query, id.getProject(), id.getDomain()).whereGiven("v.name", id.getName());
  }

  static ListQuery within(ListQuery query, String project, String domain) {
    IdentifierRules.require("project", project);
    IdentifierRules.require("domain", domain);
    return query.where("v.project = ? and v.domain = ?", project, domain);
  }
}
