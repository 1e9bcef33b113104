package turboprop.admin.read.execution;

import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.admin.Execution;
import flyteidl.admin.LaunchPlan;
import flyteidl.admin.ResourceListRequest;
import flyteidl.core.Identifier;
import io.quarkus.test.junit.QuarkusTest;
import org.junit.jupiter.api.Test;
import turboprop.admin.launch.launcher.LaunchDriver;
import turboprop.admin.testing.AdminClient;

@QuarkusTest
class LaunchConditionTest {
  private final AdminClient client;
  private final LaunchDriver driver;

  LaunchConditionTest(AdminClient client, LaunchDriver driver) {
    this.client = client;
    this.driver = driver;
  }

  @Test
  void scheduledPlansAndTheirExecutionsAreFoundByTheirCondition() {
    String project = client.newProject();
    Identifier scheduled =
        driver.plan(
            project,
            spec ->
                spec.getEntityMetadataBuilder()
                    .getScheduleBuilder()
                    .getCronScheduleBuilder()
                    .setSchedule("@daily"));
    var execution = driver.launch(scheduled);
    driver.launch(driver.plan(project));

    var request =
        ResourceListRequest.newBuilder()
            .setLimit(10)
            .setFilters("eq(launch_plan.launch_condition_type,SCHED)");
    request.getIdBuilder().setProject(project).setDomain(scheduled.getDomain());
    assertThat(client.admin().listLaunchPlans(request.build()).getLaunchPlansList())
        .extracting(LaunchPlan::getId)
        .containsExactly(scheduled);
    assertThat(client.admin().listExecutions(request.build()).getExecutionsList())
        .extracting(Execution::getId)
        .containsExactly(execution);
    request.setFilters(request.getFilters() + "+eq(launch_plan.state,INACTIVE)+gt(workflow.id,0)");
    assertThat(client.admin().listExecutions(request.build()).getExecutionsList())
        .extracting(Execution::getId)
        .containsExactly(execution);
  }
}
