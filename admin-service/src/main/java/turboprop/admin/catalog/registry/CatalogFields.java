package turboprop.admin.catalog.registry;

import flyteidl.admin.LaunchPlanState;
import turboprop.admin.base.listing.Fields;

/** The fields by which registered entities can be filtered, over an alias of their table. */
public final class CatalogFields {
  private CatalogFields() {}

  public static Fields task(String alias) {
    return workflow(alias).text("type", alias + ".type");
  }

  public static Fields workflow(String alias) {
    return version(alias).text("short_description", alias + ".short_description");
  }

  public static Fields launchPlan(String alias) {
    return version(alias)
        .timestamp("updated_at", alias + ".updated_at")
        .enumNumber("state", alias + ".state", LaunchPlanState.getDescriptor())
        .text("schedule_type", alias + ".schedule_type")
        .text("launch_condition_type", launchCondition(alias + ".schedule_type"));
  }

  /** A schedule is the only kind of launch condition that can be registered. */
  public static String launchCondition(String scheduleType) {
    return "case when %s <> 'NONE' then 'SCHED' end".formatted(scheduleType);
  }

  private static Fields version(String alias) {
    return Fields.of()
        .number("id", alias + ".id")
        .text("project", alias + ".project")
        .text("domain", alias + ".domain")
        .text("name", alias + ".name")
        .text("version", alias + ".version")
        .timestamp("created_at", alias + ".created_at")
        .timestamp("updated_at", alias + ".created_at");
  }
}
