package turboprop.admin.catalog.attribute;

import static flyteidl.admin.MatchableResource.EXECUTION_QUEUE;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.catalog.registry.Specs.DOMAIN;
import static turboprop.admin.testing.AdminClient.refused;

import flyteidl.admin.ClusterAssignment;
import flyteidl.admin.ExecutionClusterLabel;
import flyteidl.admin.ExecutionQueueAttributes;
import flyteidl.admin.ListMatchableAttributesRequest;
import flyteidl.admin.MatchableAttributesConfiguration;
import flyteidl.admin.MatchableResource;
import flyteidl.admin.MatchingAttributes;
import flyteidl.admin.ProjectAttributes;
import flyteidl.admin.ProjectAttributesDeleteRequest;
import flyteidl.admin.ProjectAttributesGetRequest;
import flyteidl.admin.ProjectAttributesUpdateRequest;
import flyteidl.admin.ProjectDomainAttributes;
import flyteidl.admin.ProjectDomainAttributesUpdateRequest;
import flyteidl.admin.WorkflowAttributes;
import flyteidl.admin.WorkflowAttributesGetRequest;
import flyteidl.admin.WorkflowAttributesUpdateRequest;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.AdminClient;

@QuarkusTest
class AttributeStoreTest {
  @Inject AdminClient client;

  private String project;

  @BeforeEach
  void newProject() {
    project = client.newProject();
  }

  @Test
  void aLookUpFallsBackToTheNearestLevel() {
    refused(NOT_FOUND, this::ofWorkflow);
    setForProject(queue("project"));
    assertThat(ofWorkflow()).isEqualTo(queue("project"));
    setForDomain(DOMAIN, queue("domain"));
    assertThat(ofWorkflow()).isEqualTo(queue("domain"));
    setForWorkflow(queue("replaced"));
    setForWorkflow(queue("workflow"));
    setForDomain("staging", queue("elsewhere"));

    assertThat(ofWorkflow()).isEqualTo(queue("workflow"));

    assertThat(
            client
                .admin()
                .listMatchableAttributes(
                    ListMatchableAttributesRequest.newBuilder()
                        .setResourceType(EXECUTION_QUEUE)
                        .build())
                .getConfigurationsList())
        .filteredOn(found -> found.getProject().equals(project))
        .extracting(MatchableAttributesConfiguration::getAttributes)
        .containsExactly(queue("workflow"), queue("domain"), queue("elsewhere"), queue("project"));
  }

  @Test
  void deletingLeavesNarrowerRecords() {
    setForProject(queue("project"));
    setForWorkflow(queue("workflow"));
    var delete =
        ProjectAttributesDeleteRequest.newBuilder()
            .setProject(project)
            .setResourceType(EXECUTION_QUEUE)
            .build();
    client.admin().deleteProjectAttributes(delete);

    assertThat(ofWorkflow()).isEqualTo(queue("workflow"));
    refused(NOT_FOUND, () -> client.admin().deleteProjectAttributes(delete));
  }

  @Test
  void pluginOverridesMergeByTaskType() {
    setForProject(override("spark", "old"));
    setForProject(override("sql", "agent-service"));
    setForProject(override("spark", "new"));

    assertThat(ofProject(MatchableResource.PLUGIN_OVERRIDE).getPluginOverrides().getOverridesList())
        .extracting(found -> found.getTaskType() + "=" + found.getPluginId(0))
        .containsExactly("spark=new", "sql=agent-service");
  }

  @Test
  void theServersDefaultsFillAProjectsExecutionConfig() {
    var defaults =
        ofProject(MatchableResource.WORKFLOW_EXECUTION_CONFIG).getWorkflowExecutionConfig();
    var stored = MatchingAttributes.newBuilder();
    stored.getWorkflowExecutionConfigBuilder().getLabelsBuilder().putValues("team", "ml");
    setForProject(stored.build());

    assertThat(ofProject(MatchableResource.WORKFLOW_EXECUTION_CONFIG).getWorkflowExecutionConfig())
        .isEqualTo(
            defaults.toBuilder()
                .setLabels(stored.getWorkflowExecutionConfig().getLabels())
                .build());
  }

  @Test
  void whatNoLaunchCouldHonourIsRefused() {
    var label =
        MatchingAttributes.newBuilder()
            .setExecutionClusterLabel(ExecutionClusterLabel.newBuilder().setValue("nowhere"))
            .build();
    var pool =
        MatchingAttributes.newBuilder()
            .setClusterAssignment(ClusterAssignment.newBuilder().setClusterPoolName("nowhere"))
            .build();
    var budget = MatchingAttributes.newBuilder();
    budget.getQualityOfServiceBuilder().getSpecBuilder().getQueueingBudgetBuilder().setSeconds(-1);
    var resources = MatchingAttributes.newBuilder();
    resources.getTaskResourceAttributesBuilder().getLimitsBuilder().setMemory("plenty");

    refused(INVALID_ARGUMENT, () -> setForProject(label)).contains("nowhere");
    refused(INVALID_ARGUMENT, () -> setForProject(pool)).contains("nowhere");
    refused(INVALID_ARGUMENT, () -> setForProject(budget.build())).contains("budget");
    refused(INVALID_ARGUMENT, () -> setForProject(resources.build())).contains("plenty");
    refused(INVALID_ARGUMENT, () -> setForProject(MatchingAttributes.getDefaultInstance()))
        .contains("empty");
    refused(INVALID_ARGUMENT, () -> setForProject(queue("x".repeat(70_000)))).contains("limit");
    refused(INVALID_ARGUMENT, () -> setForDomain("moon", queue("x"))).contains("no domain 'moon'");
    refused(INVALID_ARGUMENT, () -> setForDomain("", queue("x"))).contains("domain");
  }

  private void setForProject(MatchingAttributes value) {
    client
        .admin()
        .updateProjectAttributes(
            ProjectAttributesUpdateRequest.newBuilder()
                .setAttributes(
                    ProjectAttributes.newBuilder().setProject(project).setMatchingAttributes(value))
                .build());
  }

  private void setForDomain(String domain, MatchingAttributes value) {
    client
        .admin()
        .updateProjectDomainAttributes(
            ProjectDomainAttributesUpdateRequest.newBuilder()
                .setAttributes(
                    ProjectDomainAttributes.newBuilder()
                        .setProject(project)
                        .setDomain(domain)
                        .setMatchingAttributes(value))
                .build());
  }

  private void setForWorkflow(MatchingAttributes value) {
    client
        .admin()
        .updateWorkflowAttributes(
            WorkflowAttributesUpdateRequest.newBuilder()
                .setAttributes(
                    WorkflowAttributes.newBuilder()
                        .setProject(project)
                        .setDomain(DOMAIN)
                        .setWorkflow("flow")
                        .setMatchingAttributes(value))
                .build());
  }

  private MatchingAttributes ofProject(MatchableResource type) {
    var request =
        ProjectAttributesGetRequest.newBuilder().setProject(project).setResourceType(type).build();
    return client.admin().getProjectAttributes(request).getAttributes().getMatchingAttributes();
  }

  private MatchingAttributes ofWorkflow() {
    var request =
        WorkflowAttributesGetRequest.newBuilder()
            .setProject(project)
            .setDomain(DOMAIN)
            .setWorkflow("flow")
            .setResourceType(EXECUTION_QUEUE)
            .build();
    return client.admin().getWorkflowAttributes(request).getAttributes().getMatchingAttributes();
  }

  private static MatchingAttributes queue(String tag) {
    return MatchingAttributes.newBuilder()
        .setExecutionQueueAttributes(ExecutionQueueAttributes.newBuilder().addTags(tag))
        .build();
  }

  private static MatchingAttributes override(String taskType, String plugin) {
    var value = MatchingAttributes.newBuilder();
    value
        .getPluginOverridesBuilder()
        .addOverridesBuilder()
        .setTaskType(taskType)
        .addPluginId(plugin);
    return value.build();
  }
}
