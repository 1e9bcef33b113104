package turboprop.admin.catalog.registry;

import com.google.protobuf.ByteString;
import flyteidl.admin.LaunchPlan;
import flyteidl.admin.LaunchPlanState;
import flyteidl.admin.Schedule;
import flyteidl.core.ResourceType;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.Table;
import java.time.Instant;
import turboprop.admin.base.rows.Stored;
import turboprop.workflow.Times;

@Entity
@Table(name = "launch_plans")
class LaunchPlanRow extends VersionRow {
  Instant updatedAt;

  @Column(name = "workflow_id")
  long workflowKey;

  int state;
  String scheduleType;
  byte[] plan;

  LaunchPlanRow() {}

  LaunchPlanRow(LaunchPlan content, WorkflowRow workflow, Instant now) {
    super(content.getId(), now);
    updatedAt = now;
    workflowKey = workflow.key();
    state = LaunchPlanState.INACTIVE_VALUE;
    scheduleType = typeOf(content.getSpec().getEntityMetadata().getSchedule());
    plan = content.toByteArray();
  }

  @Override
  ResourceType resourceType() {
    return ResourceType.LAUNCH_PLAN;
  }

  LaunchPlanRow become(LaunchPlanState next, Instant now) {
    state = next.getNumber();
    updatedAt = now;
    return this;
  }

  /** The part that never changes. */
  LaunchPlan toContent() {
    return Stored.parse(plan, LaunchPlan.parser());
  }

  LaunchPlan toLaunchPlan() {
    var whole = toContent().toBuilder();
    whole
        .getClosureBuilder()
        .setStateValue(state)
        .setCreatedAt(Times.timestamp(createdAt))
        .setUpdatedAt(Times.timestamp(updatedAt));
    return whole.build();
  }

  private static String typeOf(Schedule schedule) {
    if (schedule.hasRate()) {
      return "RATE";
    }
    return schedule.hasCronSchedule() ? "CRON" : "NONE";
  }

  @Override
  ByteString content() {
    return ByteString.copyFrom(plan);
  }
}
