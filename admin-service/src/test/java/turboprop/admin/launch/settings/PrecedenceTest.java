package turboprop.admin.launch.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.google.protobuf.BoolValue;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Duration;
import com.google.protobuf.Message;
import flyteidl.admin.Annotations;
import flyteidl.admin.Envs;
import flyteidl.admin.Labels;
import flyteidl.admin.MatchingAttributes;
import flyteidl.admin.PluginOverride;
import flyteidl.admin.RawOutputDataConfig;
import flyteidl.core.Identity;
import flyteidl.core.KeyValuePair;
import flyteidl.core.QualityOfService;
import flyteidl.core.Secret;
import flyteidl.core.SecurityContext;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import turboprop.admin.launch.settings.SettingsResolver.ResolvedSettings;
import turboprop.v1.ExplainExecutionResponse;

/**
 * Each list is tested from each of its levels downwards, with a different value at every level. So
 * every level wins once, and loses to each one above it.
 */
@SuppressWarnings("deprecation")
class PrecedenceTest {
  private static final String CONFIGURATION = "the server's configuration";
  private static final String CLUSTERS =
      """
      clusters:
        clusterConfigs: [{name: c}]
        labelClusterMap: {v1: &c [{id: c}], v2: *c, v3: *c, v4: *c, v5: *c, v6: *c}
      turboprop:
        pools: {v1: &p {clusters: [c]}, v2: *p, v3: *p, v4: *p, v5: *p, v6: *p, v7: *p}
      """;

  /** Sets its level to the value with the given number. */
  private record Level(String source, ObjIntConsumer<LaunchFixture> set) {}

  @TestFactory
  Stream<DynamicTest> labels() {
    return ladder(
        "labels",
        chain(
            "labels", n -> Labels.newBuilder().putValues("k" + n, "v").build(), "labels: {k%d: v}"),
        settings -> settings.run().getLabelsMap().toString(),
        n -> "{k" + n + "=v}");
  }

  @TestFactory
  Stream<DynamicTest> annotations() {
    return ladder(
        "annotations",
        chain(
            "annotations",
            n -> Annotations.newBuilder().putValues("k" + n, "v").build(),
            "annotations: {k%d: v}"),
        settings -> settings.run().getAnnotationsMap().toString(),
        n -> "{k" + n + "=v}");
  }

  @TestFactory
  Stream<DynamicTest> environment() {
    return ladder(
        "environment",
        chain(
            "envs",
            n -> Envs.newBuilder().addValues(KeyValuePair.newBuilder().setKey("K" + n)).build(),
            "envs: {K%d: v}"),
        settings -> settings.run().getEnvsList().stream().map(KeyValuePair::getKey).toList(),
        n -> List.of("K" + n));
  }

  @TestFactory
  Stream<DynamicTest> rawOutputPrefix() {
    return ladder(
        "raw output prefix",
        chain(
            "raw_output_data_config",
            n -> RawOutputDataConfig.newBuilder().setOutputLocationPrefix(v(n)).build(),
            "outputLocationPrefix: v%d"),
        settings -> settings.run().getRawOutputPrefix(),
        PrecedenceTest::v);
  }

  @TestFactory
  Stream<DynamicTest> maxParallelism() {
    return ladder(
        "max parallelism",
        chain("max_parallelism", n -> n, "maxParallelism: %d"),
        settings -> settings.run().getMaxParallelism(),
        n -> n);
  }

  @TestFactory
  Stream<DynamicTest> interruptible() {
    return ladder(
        "interruptible",
        chain("interruptible", n -> BoolValue.of(n % 2 == 0), "interruptible: true"),
        settings -> settings.run().getInterruptible(),
        n -> n % 2 == 0);
  }

  @TestFactory
  Stream<DynamicTest> overwriteCache() {
    return ladder(
        "overwrite cache",
        chain("overwrite_cache", n -> true, "overwriteCache: true"),
        settings -> settings.run().getOverwriteCache(),
        n -> true);
  }

  @TestFactory
  Stream<DynamicTest> secrets() {
    return ladder(
        "secrets",
        chain(
                "security_context",
                n ->
                    SecurityContext.newBuilder()
                        .addSecrets(Secret.newBuilder().setKey(v(n)))
                        .build(),
                "")
            .subList(0, 5),
        settings -> settings.run().getSecurityContext().getSecrets(0).getKey(),
        PrecedenceTest::v);
  }

  @TestFactory
  Stream<DynamicTest> iamRole() {
    List<Level> levels =
        chain(
            "security_context",
            n -> runAs(Identity.newBuilder().setIamRole(v(n))),
            "assumableIamRole: v%d");
    levels.addAll(
        5,
        List.of(
            new Level(
                "auth_role of the request",
                (s, n) -> s.request.getAuthRoleBuilder().setAssumableIamRole(v(n))),
            new Level(
                "auth_role of the launch plan",
                (s, n) -> s.plan.getAuthRoleBuilder().setAssumableIamRole(v(n))),
            new Level(
                "auth of the launch plan",
                (s, n) -> s.plan.getAuthBuilder().setAssumableIamRole(v(n))),
            new Level("role of the launch plan", (s, n) -> s.plan.setRole(v(n)))));
    return ladder(
        "IAM role",
        levels,
        settings -> settings.run().getSecurityContext().getRunAs().getIamRole(),
        PrecedenceTest::v);
  }

  @TestFactory
  Stream<DynamicTest> serviceAccount() {
    List<Level> levels =
        chain(
            "security_context",
            n -> runAs(Identity.newBuilder().setK8SServiceAccount(v(n))),
            "k8sServiceAccount: v%d");
    levels.addAll(
        5,
        List.of(
            new Level(
                "auth_role of the request",
                (s, n) -> s.request.getAuthRoleBuilder().setKubernetesServiceAccount(v(n))),
            new Level(
                "auth_role of the launch plan",
                (s, n) -> s.plan.getAuthRoleBuilder().setKubernetesServiceAccount(v(n))),
            new Level(
                "auth of the launch plan",
                (s, n) -> s.plan.getAuthBuilder().setKubernetesServiceAccount(v(n)))));
    return ladder(
        "service account",
        levels,
        settings -> settings.run().getSecurityContext().getRunAs().getK8SServiceAccount(),
        PrecedenceTest::v);
  }

  @TestFactory
  Stream<DynamicTest> identity() {
    List<Level> levels =
        chain("security_context", n -> runAs(Identity.newBuilder().setExecutionIdentity(v(n))), "");
    levels.set(
        5, new Level("the caller", (s, n) -> s.request.getMetadataBuilder().setPrincipal(v(n))));
    return ladder(
        "identity",
        levels,
        settings -> settings.run().getSecurityContext().getRunAs().getExecutionIdentity(),
        PrecedenceTest::v);
  }

  @TestFactory
  Stream<DynamicTest> taskResources() {
    List<Level> levels =
        attributes(
            "lib",
            (attribute, n) ->
                attribute
                    .getTaskResourceAttributesBuilder()
                    .getLimitsBuilder()
                    .setCpu(n.toString()));
    levels.add(
        new Level(
            CONFIGURATION, (s, n) -> s.configured("task_resources: {limits: {cpu: " + n + "}}")));
    return ladder(
        "task resources",
        levels,
        settings -> settings.run().getTaskResources().getLimits().getCpu(),
        Integer::toString);
  }

  @TestFactory
  Stream<DynamicTest> pluginOverrides() {
    IntFunction<PluginOverride> override =
        n ->
            PluginOverride.newBuilder()
                .setTaskType(v(n))
                .setMissingPluginBehavior(PluginOverride.MissingPluginBehavior.USE_DEFAULT)
                .build();
    return ladder(
        "plugin overrides",
        attributes(
            "shop",
            (attribute, n) ->
                attribute.getPluginOverridesBuilder().addOverrides(override.apply(n))),
        settings -> settings.run().getPluginOverridesList(),
        n -> List.of(override.apply(n)));
  }

  @TestFactory
  Stream<DynamicTest> clusterLabel() {
    List<Level> levels =
        attributes(
            "shop", (attribute, n) -> attribute.getExecutionClusterLabelBuilder().setValue(v(n)));
    levels.add(
        0,
        new Level(
            "the request", (s, n) -> s.request.getExecutionClusterLabelBuilder().setValue(v(n))));
    levels.add(
        1, new Level("the parent execution", (s, n) -> s.parent.getDemandBuilder().setLabel(v(n))));
    levels.add(
        new Level(
            CONFIGURATION,
            (s, n) -> s.configured("clusters: {defaultExecutionLabel: " + v(n) + "}")));
    return ladder(
        "cluster label", levels, settings -> settings.route().getLabel(), PrecedenceTest::v);
  }

  @TestFactory
  Stream<DynamicTest> clusterPool() {
    List<Level> levels =
        attributes(
            "shop",
            (attribute, n) -> attribute.getClusterAssignmentBuilder().setClusterPoolName(v(n)));
    levels.add(
        0,
        new Level(
            "the request",
            (s, n) -> s.request.getClusterAssignmentBuilder().setClusterPoolName(v(n))));
    levels.add(
        1, new Level("the parent execution", (s, n) -> s.parent.getDemandBuilder().setPool(v(n))));
    levels.add(
        2,
        new Level(
            "the launch plan",
            (s, n) -> s.plan.getClusterAssignmentBuilder().setClusterPoolName(v(n))));
    levels.add(
        new Level(
            "the default of domain dev",
            (s, n) ->
                s.configured(
                    "clusterPools: {clusterPoolAssignments: {dev: {pool: " + v(n) + "}}}")));
    return ladder(
        "cluster pool", levels, settings -> settings.route().getPool(), PrecedenceTest::v);
  }

  @TestFactory
  Stream<DynamicTest> queueingBudget() {
    List<Level> levels =
        new ArrayList<>(
            List.of(
                new Level("the request", (s, n) -> s.request.setQualityOfService(budget(n))),
                new Level(
                    "the label turboprop.io/qos of the request",
                    (s, n) -> s.request.getLabelsBuilder().putValues(Budgets.LABEL, n + "s")),
                new Level(
                    "the parent execution",
                    (s, n) ->
                        s.parent
                            .getAcceptedBuilder()
                            .getSettingsBuilder()
                            .getQueueingBudgetBuilder()
                            .setSeconds(n)),
                new Level("the launch plan", (s, n) -> s.plan.setQualityOfService(budget(n))),
                new Level(
                    "the label turboprop.io/qos of the launch plan",
                    (s, n) -> s.plan.getLabelsBuilder().putValues(Budgets.LABEL, n + "s")),
                new Level("the workflow", (s, n) -> s.workflow.mergeFrom(budget(n)))));
    levels.addAll(attributes("lib", (attribute, n) -> attribute.setQualityOfService(budget(n))));
    levels.add(
        new Level(
            "the default of domain dev (tier low)",
            (s, n) ->
                s.configured(
                    "qualityOfService: {defaultTiers: {dev: low}, tierExecutionValues: {low: {queueingBudget: "
                        + n
                        + "s}}}")));
    return ladder(
        "queueing budget",
        levels,
        settings -> settings.run().getQueueingBudget().getSeconds(),
        n -> (long) n);
  }

  private static Stream<DynamicTest> ladder(
      String setting,
      List<Level> levels,
      Function<ResolvedSettings, Object> actual,
      IntFunction<Object> expected) {
    return IntStream.range(0, levels.size())
        .mapToObj(
            top ->
                dynamicTest(
                    levels.get(top).source(),
                    () -> {
                      LaunchFixture fixture = new LaunchFixture().configured(CLUSTERS);
                      for (int level = top; level < levels.size(); level++) {
                        levels.get(level).set().accept(fixture, level + 1);
                      }
                      ResolvedSettings settings = fixture.resolve();
                      assertThat(actual.apply(settings)).isEqualTo(expected.apply(top + 1));
                      assertThat(settings.explained())
                          .filteredOn(explained -> explained.getName().equals(setting))
                          .extracting(ExplainExecutionResponse.Setting::getSource)
                          .containsExactly(levels.get(top).source());
                    }));
  }

  /**
   * Request, plan, attributes and server, for a field that has the same name in the first three.
   */
  private static List<Level> chain(String field, IntFunction<Object> value, String serverYaml) {
    List<Level> levels = new ArrayList<>();
    levels.add(new Level("the request", (s, n) -> set(s.request, field, value.apply(n))));
    levels.add(new Level("the launch plan", (s, n) -> set(s.plan, field, value.apply(n))));
    levels.addAll(
        attributes(
            "shop",
            (attribute, n) ->
                set(attribute.getWorkflowExecutionConfigBuilder(), field, value.apply(n))));
    levels.add(
        new Level(
            CONFIGURATION,
            (s, n) ->
                s.configured(
                    "flyteadmin: {" + serverYaml.replace("%d", Integer.toString(n)) + "}")));
    return levels;
  }

  private static List<Level> attributes(
      String project, BiConsumer<MatchingAttributes.Builder, Integer> set) {
    return new ArrayList<>(
        List.of(
            new Level(
                "the attribute of workflow " + project + "/dev/train",
                (s, n) -> set.accept(s.attribute(project + "/dev/train"), n)),
            new Level(
                "the attribute of " + project + "/dev",
                (s, n) -> set.accept(s.attribute(project + "/dev"), n)),
            new Level(
                "the attribute of project " + project,
                (s, n) -> set.accept(s.attribute(project), n))));
  }

  private static void set(Message.Builder message, String name, Object value) {
    FieldDescriptor field = message.getDescriptorForType().findFieldByName(name);
    message.setField(field, value);
  }

  private static SecurityContext runAs(Identity.Builder identity) {
    return SecurityContext.newBuilder().setRunAs(identity).build();
  }

  private static QualityOfService budget(int seconds) {
    return Budgets.of(Duration.newBuilder().setSeconds(seconds).build());
  }

  private static String v(int number) {
    return "v" + number;
  }
}
