package turboprop.gateway.pod.spec;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static turboprop.gateway.runners.pod.Manifests.at;
import static turboprop.gateway.runners.pod.Manifests.attempt;
import static turboprop.gateway.runners.pod.Manifests.parse;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.Samples;
import turboprop.gateway.core.task.TaskEnvironment;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.Configuration;
import turboprop.v1.LaunchAttempt;

class PodFactoryTest {
  private static final String TWO_CONTAINERS =
      "config: {primary_container_name: main}, k8sPod: {podSpec: {containers: [{name: side, image: s}, {name: main, image: m, args: [run]}]}}";
  private static final String PLATFORM =
      "settings: {taskResources: {defaults: {cpu: '1', memory: 1Gi, gpu: '0'}, limits: {cpu: '4', gpu: '2'}}}";

  private static Pod build(String config, String launch, String base) {
    Configuration configuration = Configuration.parse("test.yaml", config);
    var factory =
        new PodFactory(
            configuration, TaskEnvironment.read(configuration), Map.of("REGION", "north"));
    Optional<PodTemplateSpec> template =
        base.isEmpty() ? Optional.empty() : Optional.of(parse(base, PodTemplateSpec.class));
    Pod pod = factory.build(attempt(launch), template, Map.of(PodMetadata.CLUSTER, "east"));
    assertThat(factory.build(attempt(launch), template, Map.of(PodMetadata.CLUSTER, "east")))
        .as("built again")
        .isEqualTo(pod);
    return pod;
  }

  private static Pod build(String config, String launch) {
    return build(config, launch, "");
  }

  static void has(Object value, String pointer, String yaml) {
    assertThat(at(value, pointer)).as(pointer).isEqualTo(parse(yaml, JsonNode.class));
  }

  static Map<String, EnvVar> variables(Container container) {
    return container.getEnv().stream()
        .collect(Collectors.toMap(EnvVar::getName, variable -> variable));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      # plugins.k8s | launch | place in the spec | value
      |  | restartPolicy | Never
      | template: {container: {args: [a, b]}} | containers/0/args | [a, b]
      | template: {container: {ports: [{containerPort: 80}]}} | containers/0/ports | [{containerPort: 80}]
      | overrides: {containerImage: other} | containers/0/image | other
      | settings: {securityContext: {runAs: {k8sServiceAccount: etl}}} | serviceAccountName | etl
      scheduler-name: volcano |  | schedulerName | volcano
      image-pull-policy: Always |  | containers/0/imagePullPolicy | Always
      default-security-context: {runasnonroot: true} |  | containers/0/securityContext | {runAsNonRoot: true}
      default-env-from-secrets: [s3] |  | containers/0/envFrom | [{secretRef: {name: s3, optional: true}}]
      default-tolerations: [{key: a}], interruptible-tolerations: [{key: spot}] |  | tolerations | [{key: a}]
      default-tolerations: [{key: a}], interruptible-tolerations: [{key: spot}] | interruptible: true | tolerations | [{key: spot}, {key: a}]
      default-node-selector: {pool: all, os: linux}, interruptible-node-selector: {pool: spot} | interruptible: true | nodeSelector | {pool: spot, os: linux}
      non-interruptible-node-selector-requirement: {key: spot, operator: DoesNotExist} |  | affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms | [{matchExpressions: [{key: spot, operator: DoesNotExist}]}]
      resource-tolerations: [{nvidia.com/gpu: [{key: gpu}]}] | template: {container: {resources: {limits: [{name: GPU, value: '1'}]}}} | tolerations | [{key: gpu}]
      resource-tolerations: {nvidia.com/gpu: {key: gpu}} | template: {container: {resources: {limits: [{name: GPU, value: '1'}]}}} | tolerations | [{key: gpu}]
      default-tolerations: {}, interruptible-tolerations: {key: spot, value: true} | interruptible: true | tolerations | [{key: spot, value: 'true'}]
      default-security-context: {runAsNonRoot: yes, capabilities: {drop: ALL}} |  | containers/0/securityContext | {runAsNonRoot: true, capabilities: {drop: [ALL]}}
      default-affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {labelSelector: {matchLabels: [{A: b}]}}}} |  | affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution | [{labelSelector: {matchLabels: {A: b}}}]
      add-tolerations-for-extended-resources: [nvidia.com/gpu, x.io/fpga] | template: {container: {resources: {requests: [{name: GPU, value: '1'}]}}} | tolerations | [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
      gpu-resource-name: amd.com/gpu | template: {container: {resources: {requests: [{name: GPU, value: '1'}]}}} | containers/0/resources/limits | {amd.com/gpu: '1'}
      | template: {extendedResources: {sharedMemory: {mountName: shm, mountPath: /dev/shm, sizeLimit: 1Gi}}} | volumes | [{name: shm, emptyDir: {medium: Memory, sizeLimit: 1Gi}}]
      | overrides: {podTemplate: {primaryContainerName: p, podSpec: {hostname: h, containers: [{name: p}]}}} | containers/0/image | img
      | overrides: {podTemplate: {primaryContainerName: p, podSpec: {hostname: h, containers: [{name: p}]}}} | hostname | h
      | template: {type: sidecar, custom: {primaryContainerName: p, podSpec: {containers: [{name: p, image: old}]}}} | containers/0/image | old
      | template: {type: sidecar, taskTypeVersion: 1, config: {primary_container_name: p}, custom: {containers: [{name: p, image: old, ports: [{containerPort: 80}]}]}} | containers/0/ports | [{containerPort: 80}]
      """)
  void setsField(@Nullable String k8s, @Nullable String launch, String place, String value) {
    Pod pod =
        build(
            "plugins: {k8s: {" + requireNonNullElse(k8s, "") + "}}",
            "{" + requireNonNullElse(launch, "") + "}");
    has(pod, "/spec/" + place, value);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      # the task's | the node's | request | limit
      {} | {} | 1 | 1
      {requests: [{name: CPU, value: 500m}]} | {} | 500m | 500m
      {limits: [{name: CPU, value: '3'}]} | {} | 3 | 3
      {requests: [{name: CPU, value: '2'}], limits: [{name: CPU, value: '8'}]} | {} | 2 | 4
      {requests: [{name: CPU, value: '9'}]} | {} | 4 | 4
      {requests: [{name: CPU, value: '3'}], limits: [{name: CPU, value: '2'}]} | {} | 2 | 2
      {requests: [{name: CPU, value: '1'}], limits: [{name: CPU, value: '3'}]} | {requests: [{name: CPU, value: '2'}]} | 2 | 3
      """)
  void settlesResources(String own, String override, String request, String limit) {
    Pod pod =
        build(
            "{}",
            "{%s, template: {container: {resources: %s}}, overrides: {resources: %s}}"
                .formatted(PLATFORM, own, override));
    has(
        pod,
        "/spec/containers/0/resources",
        "{requests: {cpu: '%s', memory: 1Gi}, limits: {cpu: '%s', memory: 1Gi}}"
            .formatted(request, limit));
  }

  @Test
  void onlyThePrimaryContainerGetsDefaultResources() {
    Pod pod = build("{}", "{" + PLATFORM + ", template: {" + TWO_CONTAINERS + "}}");
    has(pod, "/spec/containers/0/resources", "{}");
    has(pod, "/spec/containers/1/resources/limits", "{cpu: '1', memory: 1Gi}");
  }

  @Test
  void thePrimaryDecidesAloneOrAsASidecarTask() {
    assertThat(
            Stream.of(
                    "{}",
                    "{template: {" + TWO_CONTAINERS + "}}",
                    "{template: {type: sidecar, " + TWO_CONTAINERS + "}}")
                .map(
                    launch ->
                        build("{}", launch)
                            .getMetadata()
                            .getAnnotations()
                            .get(PodMetadata.PRIMARY_DECIDES)))
        .containsExactly("true", "false", "true");
  }

  @Test
  void anAcceleratorPinsThePodToItsNodes() {
    Pod pod =
        build(
            "plugins: {k8s: {gpu-device-node-label: device, gpu-partition-size-node-label: size}}",
            """
            template:
              container: {resources: {limits: [{name: GPU, value: '1'}]}}
              extendedResources: {gpuAccelerator: {device: t4}}
            overrides: {extendedResources: {gpuAccelerator: {device: a100, partitionSize: 1g.5gb}}}
            """);
    has(
        pod,
        "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/0/matchExpressions",
        "[{key: device, operator: In, values: [a100]}, {key: size, operator: In, values: [1g.5gb]}]");
    has(
        pod,
        "/spec/tolerations/0",
        "{key: device, operator: Equal, value: a100, effect: NoSchedule}");
  }

  @Test
  void theTierPicksThePriorityClass() {
    String config = "turboprop: {pods: {priorityClasses: {HIGH: urgent}}}";
    assertThat(build(config, "settings: {tier: HIGH}").getSpec().getPriorityClassName())
        .isEqualTo("urgent");
    assertThat(build(config, "settings: {tier: LOW}").getSpec().getPriorityClassName()).isNull();
  }

  @Test
  void laterSourcesOfLabelsWinButNeverOverTheGatewaysOwn() {
    Pod pod =
        build(
            "plugins: {k8s: {default-labels: {a: platform, b: platform, c: platform}}}",
            """
            template: {metadata: {metadata: {labels: {b: task, c: task}}}}
            settings:
              labels: {c: execution, project: other, turboprop.io/cluster: west}
              annotations: {iam/role: reader, turboprop.io/attempt: other, turboprop.io/keep-until: never}
            """);
    has(
        pod,
        "/metadata/labels",
        """
        {a: platform, b: task, c: execution, project: p, domain: d, execution-id: run, workflow-name: my-flow,
         node-id: n0, task-name: task, interruptible: 'false', turboprop.io/cluster: east}""");
    assertThat(pod.getMetadata().getAnnotations())
        .containsEntry("iam/role", "reader")
        .containsEntry(PodMetadata.ATTEMPT, "n0#0")
        .doesNotContainKey(PodMetadata.KEEP_UNTIL);
    assertThat(pod.getFinalizers()).containsExactly(PodMetadata.FINALIZER);
  }

  @Test
  void executionsOfOneNameNeverShareAPod() {
    LaunchAttempt.Builder launch = Samples.launch().setName("A_very.long-" + "x".repeat(60));
    var elsewhere = Samples.EXECUTION.toBuilder();
    elsewhere.getIdBuilder().setProject("other");
    assertThat(
            Stream.of(
                    Samples.EXECUTION,
                    elsewhere.build(),
                    Samples.EXECUTION.toBuilder().setUid("again").build())
                .map(
                    execution ->
                        PodMetadata.podName(Samples.attempt(execution, Samples.id("n0"), launch))))
        .doesNotHaveDuplicates()
        .allMatch(name -> name.matches("a-very-long-x+-[0-9a-f]{12}") && name.length() == 63);
  }

  @Test
  void variablesFollowTheirPrecedence() {
    Pod pod =
        build(
            "plugins: {k8s: {default-env-vars: [{C: platform}], default-env-vars-from-env: {D: REGION}}}",
            """
            template: {container: {env: [{key: A, value: task}, {key: B, value: task}]}}
            settings: {envs: [{key: B, value: execution}, {key: C, value: execution}]}
            """);
    Map<String, EnvVar> variables = variables(pod.getSpec().getContainers().get(0));
    assertThat(
            Stream.of("A", "B", "C", "D", "FLYTE_INTERNAL_EXECUTION_ID")
                .map(variables::get)
                .map(EnvVar::getValue))
        .containsExactly("task", "execution", "platform", "north", "run");
  }

  @Test
  void secretsCanBeOptional() {
    Pod pod =
        build(
            "turboprop: {pods: {optionalSecrets: true}}",
            "template: {securityContext: {secrets: [{group: tls, key: cert}]}}");
    has(pod, "/spec/volumes/0/secret/optional", "true");
  }

  @Test
  void aPodNamesTheContainersThatMustEnd() {
    Pod pod = build("{}", "{template: {" + TWO_CONTAINERS + "}}");
    List<String> names = pod.getSpec().getContainers().stream().map(Container::getName).toList();
    assertThat(PodMetadata.annotation(pod, PodMetadata.AWAITED)).contains(String.join(",", names));
  }

  @Test
  void secretsAreReferences() {
    Pod pod =
        build(
            "{}",
            """
            template: {securityContext: {secrets: [
              {group: db, key: pass-word, mountRequirement: ENV_VAR, envVar: PW},
              {group: tls, key: Key, envVar: KEY_FILE}, {group: tls, key: cert, mountRequirement: FILE}]}}
            """);
    Map<String, EnvVar> variables = variables(pod.getSpec().getContainers().get(0));
    for (String name : List.of("_FSEC_DB_PASS-WORD", "PW")) {
      has(
          variables,
          "/" + name + "/valueFrom/secretKeyRef",
          "{name: db, key: pass-word, optional: false}");
    }
    has(variables, "/KEY_FILE/value", "/etc/flyte/secrets/tls/key");
    has(
        pod,
        "/spec/volumes/0/secret",
        "{secretName: tls, optional: false, items: [{key: cert, path: cert}, {key: Key, path: key}]}");
    has(
        pod,
        "/spec/containers/0/volumeMounts",
        "[{name: turboprop-secret-0, mountPath: /etc/flyte/secrets/tls, readOnly: true}]");
  }

  @Test
  void aBaseTemplateUnderliesThePod() {
    Pod pod =
        build(
            "plugins: {k8s: {scheduler-name: volcano}}",
            "{" + PLATFORM + ", template: {" + TWO_CONTAINERS + "}}",
            """
            metadata: {labels: {team: data}}
            spec:
              restartPolicy: Always
              schedulerName: default-scheduler
              serviceAccountName: shared
              containers:
                - {name: default, image: noop, workingDir: /all, args: [idle], volumeMounts: [{name: a, mountPath: /a}]}
                - name: primary
                  image: noop
                  workingDir: /main
                  volumeMounts: [{name: b, mountPath: /b}]
                  resources: {requests: {cpu: '2'}}
            """);
    assertThat(pod.getSpec().getContainers())
        .map(
            each ->
                "%s %s %s %s %d"
                    .formatted(
                        each.getName(),
                        each.getImage(),
                        each.getWorkingDir(),
                        each.getArgs(),
                        each.getVolumeMounts().size()))
        .containsExactly("side s /all [idle] 1", "main m /main [run] 2");
    has(pod, "/spec/containers/1/resources/requests", "{cpu: '2', memory: 1Gi}");
    has(pod, "/spec/restartPolicy", "Never");
    has(pod, "/spec/schedulerName", "volcano");
    has(pod, "/spec/serviceAccountName", "shared");
    has(pod, "/metadata/labels/team", "data");
  }

  @Test
  void aRawContainerRunsBetweenItsHelpers() {
    Pod pod =
        build(
            "turboprop: {pods: {helper: {image: gateway, command: [helper]}}}",
            "template: {"
                + TWO_CONTAINERS.replace(
                    "k8sPod: {",
                    "k8sPod: {dataConfig: {enabled: true, inputPath: /in, format: YAML}, ")
                + "}");
    assertThat(pod.getSpec().getInitContainers())
        .map(each -> each.getName() + " " + each.getImage() + " " + each.getRestartPolicy())
        .containsExactly("turboprop-download gateway null", "side s Always", "main m null");
    assertThat(pod.getSpec().getContainers())
        .map(Container::getName)
        .containsExactly(PodMetadata.UPLOADER);
    has(
        pod,
        "/spec/initContainers/0/args",
        "[download, /in, '{{.outputPrefix}}', '{{.input}}', YAML]");
    for (String container : List.of("initContainers/0", "initContainers/2", "containers/0")) {
      has(
          pod,
          "/spec/" + container + "/volumeMounts",
          "[{name: flyte-inputs, mountPath: /in}, {name: flyte-outputs, mountPath: /var/flyte/outputs}]");
    }
  }

  @Test
  void onAzureFlytekitIsToldToAttachNoMetadata() {
    String task = "template: {container: {image: i}}";
    String name = "FLYTE_PERSISTENCE_ATTACH_EXECUTION_METADATA";

    assertThat(
            build("storage: {stow: {kind: azure}}", task).getSpec().getContainers().get(0).getEnv())
        .anyMatch(
            variable -> variable.getName().equals(name) && variable.getValue().equals("false"));
    assertThat(build("storage: {type: s3}", task).getSpec().getContainers().get(0).getEnv())
        .noneMatch(variable -> variable.getName().equals(name));
  }

  @Test
  void theHelpersShareOnlyTheTasksCredentialsAndUser() {
    Pod pod =
        build(
            "turboprop: {pods: {helper: {image: gateway}}}",
            """
            template: {k8sPod: {dataConfig: {enabled: true}, primaryContainerName: a, podSpec: {
              containers: [{name: a, image: i, securityContext: {runAsUser: 7},
                env: [{name: AWS_REGION, value: r}, {name: JAVA_TOOL_OPTIONS, value: /other/x},
                  {name: AZURE_STORAGE_ACCOUNT_NAME, value: a},
                  {name: GOOGLE_APPLICATION_CREDENTIALS, value: /keys/key.json}],
                volumeMounts: [{name: keys, mountPath: /keys}, {name: key, mountPath: /key},
                  {name: other, mountPath: /other}],
                envFrom: [{secretRef: {name: keys}}]}]}}}
            """);
    for (Container helper :
        List.of(pod.getSpec().getInitContainers().get(0), pod.getSpec().getContainers().get(0))) {
      assertThat(helper.getEnv())
          .map(variable -> variable.getName())
          .contains("AWS_REGION", "AZURE_STORAGE_ACCOUNT_NAME", "GOOGLE_APPLICATION_CREDENTIALS")
          .doesNotContain("JAVA_TOOL_OPTIONS");
      assertThat(helper.getVolumeMounts())
          .map(mount -> mount.getName())
          .containsExactly("keys", "flyte-inputs", "flyte-outputs");
      assertThat(helper.getEnvFrom().get(0).getSecretRef().getName()).isEqualTo("keys");
      assertThat(helper.getSecurityContext().getRunAsUser()).isEqualTo(7);
    }
  }

  @Test
  void valuesOnACommandLineAreNotExpandedByTheKubelet() {
    Pod pod =
        build(
            "{}",
            "template: {container: {args: ['$(HOME)/{{.inputs.a}}', '{{$other}} {{.inputs.a}}']}}");
    assertThat(CommandLines.placeholders(pod)).containsExactly("{{.inputs.a}}", "{{$other}}");
    has(
        CommandLines.filled(pod, List.of("$(KEY)", "{{$other}}")),
        "/spec/containers/0/args",
        "['$(HOME)/$$(KEY)', '{{$other}} $$(KEY)']");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      k8sPod: {podSpec: {containers: [{name: a}]}} | has no primary_container_name
      k8sPod: {primaryContainerName: b, podSpec: {containers: [{name: a}]}} | no container named 'b'
      k8sPod: {primaryContainerName: b, podSpec: {containers: 7}} | pod spec is malformed
      k8sPod: {primaryContainerName: b, podSpec: {containers: [null]}} | pod spec is malformed
      k8sPod: {primaryContainerName: a, podSpec: {containers: [{name: a, resources: {limits: {cpu: 1e999999999}}}]}} | is not a quantity
      container: {resources: {limits: [{name: CPU, value: lots}]}} | 'lots' is not a quantity
      container: {dataConfig: {enabled: true}} | turboprop.pods.helper.image is not set
      securityContext: {secrets: [{key: k}]} | needs a group and a key
      """)
  void refusesWhatCannotBeAPod(String template, String cause) {
    assertThatThrownBy(() -> build("{}", "template: {" + template + "}"))
        .hasMessageContaining(cause)
        .isInstanceOfSatisfying(
            AttemptFailure.class,
            failure -> assertThat(failure.report().getRecoverable()).isFalse());
  }

  @Test
  void aWrongSettingNamesItsKey() {
    assertThatThrownBy(
            () -> build("plugins: {k8s: {default-tolerations: [{tolerationSeconds: soon}]}}", "{}"))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("plugins.k8s.default-tolerations");
  }

  @Test
  void anAutoscalerMayEvictAPodOnlyIfSomethingSaysSo() {
    String key = "cluster-autoscaler.kubernetes.io/safe-to-evict";
    String allowing = "{annotations: {%s: 'true'}}".formatted(key);

    assertThat(build("{}", "{}").getMetadata().getAnnotations()).containsEntry(key, "false");
    assertThat(build("{}", "settings: " + allowing).getMetadata().getAnnotations())
        .containsEntry(key, "true");
  }

  @Test
  void aPodIsLabelledWithWhoItRunsAs() {
    Pod pod = build("{}", "settings: {securityContext: {runAs: {executionIdentity: Ada@x.io}}}");
    has(pod, "/metadata/labels/execution-identity", "ada-x-io");
  }

  @Test
  void onlyALegacyMapsElementsGetItsScheduling() {
    String config =
        "plugins: {k8s-array: {scheduler: batch, node-selector: {pool: maps}, tolerations: [{key: m}]}}";
    Pod element = build(config, "appendsIndex: true");

    has(element, "/spec/schedulerName", "batch");
    has(element, "/spec/nodeSelector", "{pool: maps}");
    has(element, "/spec/tolerations", "[{key: m}]");
    assertThat(build(config, "{}")).isEqualTo(build("{}", "{}"));
  }

  @ParameterizedTest
  @CsvSource({"128Mi, 256Mi", "2Gi, 2Gi"})
  void theCoPilotsSettingsAreTheHelpers(String memory, String granted) {
    Pod pod =
        build(
            """
            turboprop: {pods: {helper: {image: gateway}}}
            plugins: {k8s: {co-pilot: {cpu: 2, memory: %s, name: c-, input-vol-name: in, timeout: 5m}}}
            """
                .formatted(memory),
            "template: {container: {dataConfig: {enabled: true}}}",
            "spec: {initContainers: [{name: c-downloader, workingDir: /d}, {name: c-uploader, workingDir: /u}]}");

    has(pod, "/spec/initContainers/0/resources/limits", "{cpu: '2', memory: " + granted + "}");
    has(pod, "/spec/volumes/0/name", "in");
    has(pod, "/spec/initContainers/0/workingDir", "/d");
    has(pod, "/spec/containers/0/workingDir", "/u");
    assertThat(pod.getSpec().getTerminationGracePeriodSeconds()).isEqualTo(300);
    has(
        variables(pod.getSpec().getContainers().get(0)),
        "/TURBOPROP_HELPER_TIMEOUT/value",
        "'300'");
  }
}
