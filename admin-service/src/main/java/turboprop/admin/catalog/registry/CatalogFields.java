package turboprop.admin.catalog.registry;

import flyteidl.admin.LaunchPlanState;
import java.util.function.UnaryOperator;
import turboprop.admin.base.listing.Fields;

/** The filter fields of registered entities. Each method's argument gives the SQL of a column. */
public final class CatalogFields {
  private CatalogFields() {}

  public static Fields task(UnaryOperator<String> column) {
    return workflow(column).text("type", column.apply("type"));
  }

  public static Fields workflow(UnaryOperator<String> column) {
    return version(column).text("short_description", column.apply("short_description"));
  }

  /** A schedule is the only kind of launch condition that can be registered. */
  public static Fields launchPlan(UnaryOperator<String> column) {
    String scheduleType = column.apply("schedule_type");
    return version(column)
        .timestamp("updated_at", column.apply("updated_at"))
        .enumNumber("state", column.apply("state"), LaunchPlanState.getDescriptor())
        .text("schedule_type", scheduleType)
        .text("launch_condition_type", "case when " + scheduleType + " <> 'NONE' then 'SCHED' end");
  }

  private static Fields version(UnaryOperator<String> column) {
    return Fields.of()
        .number("id", column.apply("id"))
        .text("project", column.apply("project"))
        .text("domain", column.apply("domain"))
        .text("name", column.apply("name"))
        .text("version", column.apply("version"))
        .timestamp("created_at", column.apply("created_at"))
        .timestamp("updated_at", column.apply("created_at"));
  }
}
