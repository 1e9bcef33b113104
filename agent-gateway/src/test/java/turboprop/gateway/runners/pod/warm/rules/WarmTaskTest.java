package turboprop.gateway.runners.pod.warm.rules;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.Samples;
import turboprop.gateway.core.task.TaskEnvironment;
import turboprop.gateway.pod.spec.PodFactory;
import turboprop.gateway.runners.pod.Manifests;
import turboprop.runtime.config.Configuration;
import turboprop.v1.ExecutionRef;
import turboprop.v1.LaunchAttempt;

class WarmTaskTest {
  private static final String FLYTEKIT = "{template: {container: {args: [pyflyte-execute]}}}";

  private static Attempt attempt(String execution, String launch) {
    LaunchAttempt.Builder both = Manifests.attempt(FLYTEKIT).launch().toBuilder();
    both.mergeFrom(Manifests.merge("{" + launch + "}", LaunchAttempt.newBuilder()).build());
    return Samples.attempt(
        Samples.execution(execution), Samples.id(execution), both.setName(execution + "-0"));
  }

  private static Pod pod(Attempt attempt, String base) {
    Configuration none = Configuration.parse("test.yaml", "{}");
    return new PodFactory(none, TaskEnvironment.read(none), Map.of())
        .build(
            attempt,
            Optional.of(Manifests.parse("{spec: {" + base + "}}", PodTemplateSpec.class)),
            Map.of());
  }

  private static PoolKey key(Attempt attempt, String base) {
    return PoolKey.of(attempt, pod(attempt, base));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      template: {id: {name: other, version: v2}, container: {args: [more]}} | true
      workflow: {name: other} | true
      settings: {envs: [{key: A, value: b}]} | true
      settings: {labels: {turboprop.io/warm: x}} | true
      settings: {envs: [{key: PYTHONPATH, value: b}]} | false
      settings: {labels: {team: x}} | false
      settings: {annotations: {role: x}} | false
      settings: {namespace: other} | false
      settings: {securityContext: {runAs: {k8sServiceAccount: etl}}} | false
      template: {securityContext: {secrets: [{group: db, key: word}]}} | false
      template: {container: {resources: {limits: [{name: MEMORY, value: 1Gi}]}}} | false
      overrides: {containerImage: other} | false
      """)
  void sharesAPoolOnlyIfThePodsAreEqual(String difference, boolean shares) {
    PoolKey usual = key(attempt("one", ""), "");
    PoolKey other = key(attempt("two", difference), "");
    assertThat(other.equals(usual)).isEqualTo(shares);
    assertThat(other.id().equals(usual.id())).isEqualTo(shares);
  }

  @Test
  void anExecutionsKeyGoesOnlyToTheOwnPodOfATaskThatCallsAdmin() {
    String key = "settings: {taskKey: the-key}";
    Attempt plain = attempt("one", key);
    Attempt cleanUp = attempt("one", key + ", template: {type: eager_failure_handler_task}");

    assertThat(pod(plain, "").toString()).doesNotContain("the-key");
    assertThat(WarmEligibility.obstacle(plain, pod(plain, ""))).isEmpty();
    assertThat(pod(cleanUp, "").toString()).contains("the-key", "external_process");
    assertThat(WarmEligibility.obstacle(cleanUp, pod(cleanUp, "")))
        .hasValue("it signs in with its execution's key");
  }

  @Test
  void keepsProjectsApartWhoseLabelsAreEqual() {
    Attempt one = attempt("one", "");
    ExecutionRef.Builder elsewhere = one.execution().toBuilder();
    elsewhere.getIdBuilder().setProject("P");
    var other = new Attempt(elsewhere.build(), one.id(), one.launch(), one.template());
    assertThat(key(other, "").pod()).isEqualTo(key(one, "").pod());
    assertThat(key(other, "")).isNotEqualTo(key(one, ""));
  }

  @Test
  void variablesThatNameTheExecutionGoWithTheAttempt() {
    String base =
        """
        containers: [{name: default, env: [
          {name: RUN, valueFrom: {fieldRef: {fieldPath: "metadata.labels['execution-id']"}}},
          {name: FOLDER, value: /data/$(RUN)}, {name: FIXED, value: x}]}]""";
    Attempt one = attempt("one", "");
    assertThat(WarmTask.variables(one, pod(one, base)))
        .containsEntry("RUN", "one")
        .containsEntry("FOLDER", "/data/$(RUN)")
        .containsEntry("FLYTE_INTERNAL_EXECUTION_ID", "one")
        .doesNotContainKey("FIXED");
    assertThat(key(one, base)).isEqualTo(key(attempt("two", ""), base));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      # launch | base template | reason
      '' | '' |
      '' | volumes: [{name: v, emptyDir: {}}] |
      template: {container: {command: [sh]}} | '' | its command is not flytekit's
      template: {metadata: {isEager: true}} | '' | it is eager
      template: {container: {env: [{key: _F_RUNTIME_PACKAGES, value: x}]}} | '' | it installs packages
      '' | hostNetwork: true | its pod uses the node's network
      '' | activeDeadlineSeconds: 5 | its pod has a deadline
      '' | containers: [{name: default, livenessProbe: {tcpSocket: {port: 1}}}] | its container has a probe
      '' | containers: [{name: default, volumeMounts: [{name: v, subPathExpr: $(FLYTE_INTERNAL_EXECUTION_ID)}]}] | one of its mounts
      '' | volumes: [{name: v, downwardAPI: {items: [{fieldRef: {fieldPath: metadata.labels}}]}}] | one of its mounts
      """)
  void saysWhyATaskNeedsItsOwnPod(String launch, String base, @Nullable String reason) {
    Attempt attempt = attempt("one", launch);
    Optional<String> obstacle = WarmEligibility.obstacle(attempt, pod(attempt, base));
    if (reason == null) {
      assertThat(obstacle).isEmpty();
    } else {
      assertThat(obstacle.orElseThrow()).startsWith(reason);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      # scopes | the execution's label | the task's | warm
      q/d |  |  | false
      p/* |  |  | true
      */d |  |  | true
      p/d | false |  | false
      q/* | true |  | true
      */* | true | false | false
      """)
  void theMostSpecificSwitchDecides(
      String scope, @Nullable String execution, @Nullable String task, boolean warm) {
    String label = "labels: {turboprop.io/warm: '%s'}";
    String launch =
        "settings: {%s}, template: {metadata: {metadata: {%s}}}"
            .formatted(
                execution == null ? "" : label.formatted(execution),
                task == null ? "" : label.formatted(task));
    WarmSettings settings =
        WarmSettings.read(
            Configuration.parse("test.yaml", "warm: {enabledFor: ['" + scope + "']}")
                .section("warm"));
    assertThat(settings.isWanted(attempt("one", launch))).isEqualTo(warm);
  }
}
