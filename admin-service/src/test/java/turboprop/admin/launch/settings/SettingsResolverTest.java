package turboprop.admin.launch.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import flyteidl.admin.MatchingAttributes;
import flyteidl.admin.TaskResourceAttributes;
import flyteidl.core.QualityOfService;
import java.time.Duration;
import java.util.Map;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.launch.settings.SettingsResolver.ResolvedSettings;
import turboprop.runtime.config.ConfigException;
import turboprop.state.v1.Demand;
import turboprop.v1.RunSettings;
import turboprop.workflow.Times;

class SettingsResolverTest {
  private final LaunchFixture launch =
      new LaunchFixture()
          .configured(
              """
              clusters:
                clusterConfigs: [{name: east}, {name: west}, {name: vault}]
                labelClusterMap: {gpu: [{id: east}], cpu: [{id: west}], inner: [{id: vault}]}
              turboprop:
                pools:
                  western: {clusters: [west]}
                  secure: {clusters: [vault], reservedFor: [{project: bank}]}
              """);

  @Test
  void defaults() {
    RunSettings run = run();
    assertThat(run.getNamespace()).isEqualTo("shop-dev");
    assertThat(run.getMaxParallelism()).isEqualTo(25);
    assertThat(run.getEventVersion()).isEqualTo(2);
    assertThat(Times.instant(run.getAcceptedAt())).isEqualTo(LaunchFixture.NOW);
    assertThat(run.getTaskResources()).isEqualTo(TaskResourceAttributes.getDefaultInstance());
    assertThat(run.hasInterruptible()).isFalse();
    assertThat(budget()).isEqualTo(Duration.ofMinutes(30));
  }

  @ParameterizedTest
  @CsvSource({"high, HIGH", "low, LOW", "0s, HIGH", "2m, MEDIUM", "30m, MEDIUM", "100h, LOW"})
  void theTierIsTheMostUrgentThatCoversTheBudget(String quality, String tier) {
    launch.request.getLabelsBuilder().putValues(Budgets.LABEL, quality);
    assertThat(run().getTier().name()).isEqualTo(tier);
  }

  @Test
  void withNothingToChooseFromALabelAndAPoolAreOnlyRecorded() {
    LaunchFixture sandbox = new LaunchFixture();
    sandbox.request.getClusterAssignmentBuilder().setClusterPoolName("gpu");
    sandbox.attribute("shop").getExecutionClusterLabelBuilder().setValue("west");

    ResolvedSettings settings = sandbox.resolve();

    assertThat(settings.route().getLabel() + settings.route().getPool()).isEmpty();
    assertThat(settings.explained())
        .filteredOn(setting -> setting.getName().startsWith("cluster "))
        .filteredOn(setting -> setting.getSource().contains("had no effect"))
        .extracting(setting -> setting.getName() + " " + setting.getValue())
        .containsExactly("cluster label west", "cluster pool gpu");
  }

  @Test
  void clusterResourcesAreThoseOfTheProjectAndDomain() {
    for (String scope : new String[] {"lib/dev", "shop", "shop/dev", "shop/dev/train"}) {
      launch.attribute(scope).getClusterResourceAttributesBuilder().putAttributes("from", scope);
    }
    assertThat(run().getClusterResourcesMap()).containsOnly(entry("from", "shop/dev"));
  }

  @Test
  @SuppressWarnings("deprecation")
  void roleAndAccountAreChosenApartAndTheRoleBecomesAnAnnotation() {
    launch.configured(
        "{flyteadmin: {roleNameKey: iam/role, eventVersion: 1}, namespace_mapping: {template: 'ns-{{domain}}'}}");
    launch.request.getSecurityContextBuilder().getRunAsBuilder().setK8SServiceAccount("runner");
    launch.request.getAuthRoleBuilder();
    launch.request.getAnnotationsBuilder().putValues("purpose", "test");
    launch.plan.setRole("reader");
    assertThat(run().getSecurityContext().getRunAs().getK8SServiceAccount()).isEqualTo("runner");
    assertThat(run().getAnnotationsMap())
        .containsOnly(entry("purpose", "test"), entry("iam/role", "reader"));
    assertThat(run().getNamespace()).isEqualTo("ns-dev");
    assertThat(run().getEventVersion()).isEqualTo(1);
  }

  @Test
  void attributesOfOtherPlacesHaveNoSay() {
    launch.attribute("lib/dev").getWorkflowExecutionConfigBuilder().setMaxParallelism(1);
    launch.attribute("shop/prod").getWorkflowExecutionConfigBuilder().setMaxParallelism(2);
    launch.attribute("shop/dev/other").getWorkflowExecutionConfigBuilder().setMaxParallelism(3);
    launch.attribute("shop/dev").getQualityOfServiceBuilder().setTier(QualityOfService.Tier.LOW);
    assertThat(run().getMaxParallelism()).isEqualTo(25);
    assertThat(budget()).isEqualTo(Duration.ofMinutes(30));
  }

  @Test
  void projectLabelsFillGaps() {
    launch.projectLabels.putAll(Map.of("team", "project", "cost", "a1"));
    launch.request.getLabelsBuilder().putValues("team", "request");
    assertThat(run().getLabelsMap()).containsOnly(entry("team", "request"), entry("cost", "a1"));
  }

  @Test
  void qualityLabelHidesNoOtherLabel() {
    launch.request.getLabelsBuilder().putValues(Budgets.LABEL, "high");
    launch.plan.getLabelsBuilder().putValues("team", "plan").putValues(Budgets.LABEL, "low");
    assertThat(run().getLabelsMap())
        .containsOnly(entry("team", "plan"), entry(Budgets.LABEL, "high"));
    assertThat(budget()).isEqualTo(Duration.ofMinutes(1));
  }

  @Test
  void qualityLabelIsHiddenByNoOtherLabel() {
    launch.request.getLabelsBuilder().putValues("team", "request");
    launch.plan.getLabelsBuilder().putValues("team", "plan").putValues(Budgets.LABEL, "low");
    assertThat(run().getLabelsMap())
        .containsOnly(entry("team", "request"), entry(Budgets.LABEL, "low"));
    assertThat(budget()).isEqualTo(Duration.ofHours(3));
  }

  @Test
  void attributeUsesItsOwnTier() {
    launch.attribute("lib/dev").getQualityOfServiceBuilder().setTier(QualityOfService.Tier.HIGH);
    launch.workflow.setTier(QualityOfService.Tier.UNDEFINED);
    assertThat(budget()).isEqualTo(Duration.ofMinutes(1));
  }

  @Test
  void whatTheSectionLeavesOutIsZero() {
    launch.configured(
        "qualityOfService: {tierExecutionValues: {low: {queueingBudget: 1h}}, defaultTiers: {prod: low}}");
    assertThat(budget()).isZero();
    launch.workflow.setTier(QualityOfService.Tier.MEDIUM);
    assertThat(budget()).isZero();
  }

  @Test
  void budgetOfZeroIsAChoice() {
    launch.request.getQualityOfServiceBuilder().getSpecBuilder();
    assertThat(budget()).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"-5m", "soon", "", "90", "400d"})
  void wrongQualityLabelIsRefusedWithItsSource(String value) {
    launch.plan.getLabelsBuilder().putValues(Budgets.LABEL, value);
    refused().hasMessageContaining("label turboprop.io/qos of the launch plan");
  }

  @ParameterizedTest
  @CsvSource({
    "-1, 0, negative",
    "0, -1, negative",
    "1, 2000000000, malformed",
    "9223372036854775807, 0, 365 days"
  })
  void wrongBudgetIsRefusedWithItsSource(long seconds, int nanos, String complaint) {
    launch.workflow.getSpecBuilder().getQueueingBudgetBuilder().setSeconds(seconds).setNanos(nanos);
    refused().hasMessageContainingAll("the workflow", complaint);
  }

  @Test
  void requestedLabelBeatsStoredPool() {
    launch.request.getExecutionClusterLabelBuilder().setValue("gpu");
    launch.attribute("shop").getClusterAssignmentBuilder().setClusterPoolName("western");
    assertRoute("gpu", "");
  }

  @Test
  void requestedPoolBeatsStoredLabel() {
    launch.request.getClusterAssignmentBuilder().setClusterPoolName("western");
    launch.attribute("shop").getExecutionClusterLabelBuilder().setValue("gpu");
    assertRoute("", "western");
    assertThat(launch.resolve().explained())
        .anyMatch(
            setting -> setting.getValue().equals("gpu") && setting.getSource().contains("ignored"));
  }

  @Test
  void storedLabelBeatsStoredPool() {
    launch.attribute("shop").getExecutionClusterLabelBuilder().setValue("gpu");
    launch.attribute("shop/dev").getClusterAssignmentBuilder().setClusterPoolName("western");
    assertRoute("gpu", "");
  }

  @Test
  void requestWhoseLabelAndPoolShareNoClusterIsRefused() {
    launch.request.getClusterAssignmentBuilder().setClusterPoolName("western");
    launch.request.getExecutionClusterLabelBuilder().setValue("cpu");
    assertRoute("cpu", "western");
    launch.request.getExecutionClusterLabelBuilder().setValue("gpu");
    refused().hasMessageContainingAll("label 'gpu'", "pool 'western'");
  }

  @Test
  void labelThatTheParentFellBackOnGivesWayToTheChildsOwn() {
    launch.configured("clusters: {defaultExecutionLabel: cpu}");
    ResolvedSettings parent = launch.resolve();
    launch.parent.setDemand(parent.route()).addAllSettings(parent.explained());
    launch.attribute("shop/dev/train").getExecutionClusterLabelBuilder().setValue("gpu");
    assertRoute("gpu", "");
  }

  @Test
  void reservedPoolIsRefusedToOthers() {
    launch.request.getExecutionClusterLabelBuilder().setValue("inner");
    refused().hasMessageContaining("reserved for others");
    launch
        .request
        .clearExecutionClusterLabel()
        .getClusterAssignmentBuilder()
        .setClusterPoolName("secure");
    refused().hasMessageContaining("reserved for others");
  }

  @Test
  void attributeThatLeadsNowhereIsRefused() {
    MatchingAttributes.Builder attribute = MatchingAttributes.newBuilder();
    attribute.getClusterAssignmentBuilder().setClusterPoolName("secure");
    launch.resolver().check("bank", "dev", attribute.build());
    assertThatThrownBy(() -> launch.resolver().check("shop", "dev", attribute.build()))
        .hasMessageContaining("reserved for others");
  }

  @Test
  void unknownNamesAreRefusedWithTheKnownOnes() {
    launch.request.getExecutionClusterLabelBuilder().setValue("tpu");
    refused().hasMessageContainingAll("the request", "'tpu'", "cpu, gpu, inner");
    MatchingAttributes.Builder attribute = MatchingAttributes.newBuilder();
    attribute.getClusterAssignmentBuilder().setClusterPoolName("eastern");
    assertThatThrownBy(() -> launch.resolver().check("shop", "", attribute.build()))
        .isInstanceOf(InvalidRequest.class)
        .hasMessageContainingAll("'eastern'", "secure, western");
  }

  @Test
  void settingsThatKafkaOrAProcessWouldRefuseAreRefused() {
    launch
        .request
        .getAnnotationsBuilder()
        .putValues("big", "x".repeat(SettingsResolver.MAX_SETTINGS_BYTES));
    refused().hasMessageContaining("the limit is 131072");
    launch.request.clearAnnotations().getEnvsBuilder().addValuesBuilder().setKey("A=B");
    refused().hasMessageContaining("'A=B' from the request");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          qualityOfService: {tierExecutionValues: {high: {queueingBudget: -1m}}} | queueingBudget
          qualityOfService: {tierExecutionValues: {top: {queueingBudget: 1m}}}   | not high, medium or low
          qualityOfService: {defaultTiers: {dev: top}}                           | got 'top'
          namespace_mapping: {template: "{{ team }}"}                            | template
          flyteadmin: {labels: {a b: c}}                                         | wrong key
          task_resources: {limits: {cpu: lots}}                                  | limits.cpu
          turboprop: {admission: {clusters: [{name: mars, limit: 1}]}}           | no cluster 'mars'
          turboprop: {admission: {projects: [{project: shop}]}}                  | limit: must be set
          turboprop: {admission: {perCluster: -1}}                               | perCluster
          """)
  void wrongConfigurationStopsTheStart(String yaml, String complaint) {
    assertThatThrownBy(launch.configured(yaml)::resolver)
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(complaint);
  }

  private RunSettings run() {
    return launch.resolve().run();
  }

  private Duration budget() {
    return Times.duration(run().getQueueingBudget());
  }

  private void assertRoute(String label, String pool) {
    assertThat(launch.resolve().route())
        .extracting(Demand::getLabel, Demand::getPool)
        .containsExactly(label, pool);
  }

  private AbstractThrowableAssert<?, ? extends Throwable> refused() {
    return assertThatThrownBy(launch::resolve).isInstanceOf(InvalidRequest.class);
  }
}
