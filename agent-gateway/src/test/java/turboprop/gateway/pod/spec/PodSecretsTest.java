package turboprop.gateway.pod.spec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static turboprop.gateway.pod.spec.PodFactoryTest.has;
import static turboprop.gateway.pod.spec.PodFactoryTest.variables;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.Pod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskEnvironment;
import turboprop.gateway.runners.pod.Manifests;
import turboprop.gateway.runners.pod.PodSettings;
import turboprop.gateway.runners.pod.warm.rules.PoolKey;
import turboprop.gateway.runners.pod.warm.rules.WarmEligibility;
import turboprop.runtime.config.Configuration;

class PodSecretsTest {
  private static final String VAULT = "vault.hashicorp.com/";
  private static final String GRANTS =
      """
      turboprop:
        pods:
          helper: {image: gateway}
          globalSecrets:
            - {group: db, key: word, for: [p/*]}
            - {group: db, key: file, for: ["*/*"]}
            - {group: db, key: theirs, for: [q/*]}
            - {group: db, key: unset, for: [p/d]}
      """;

  @TempDir Path folder;

  private static Attempt requesting(String secrets, String container) {
    return Manifests.attempt(
        "template: {container: {args: [pyflyte-execute], %s}, securityContext: {secrets: [%s]}}"
            .formatted(container, secrets));
  }

  private Pod build(String webhook, Attempt attempt) {
    Configuration configuration =
        Configuration.parse(
            "test.yaml",
            GRANTS
                + "secrets: {secrets-prefix: '%s'}\nwebhook: {secretManagerType: %s}"
                    .formatted(folder, webhook));
    Map<String, String> environment =
        Map.of(
            "FLYTE_SECRET_DB_WORD", "a$(HOME)",
            "FLYTE_SECRET_DB_THEIRS", "b",
            "FLYTE_SECRET_CLIENT_SECRET", "c");
    return PodSettings.read(configuration, TaskEnvironment.read(configuration), environment)
        .factory()
        .build(attempt, Optional.empty(), Map.of());
  }

  private Pod build(String webhook, String secrets) {
    return build(webhook, requesting(secrets, ""));
  }

  private static Map<String, EnvVar> ofTask(Pod pod) {
    return variables(pod.getSpec().getContainers().get(0));
  }

  @Test
  void aKubernetesSecretIsFoundWithAndWithoutItsVersion() {
    Pod pod =
        build(
            "K8s",
            """
            {group: a, groupVersion: v1, key: k, mountRequirement: ENV_VAR},
            {group: tls, groupVersion: v1, key: cert, envVar: CERT}""");

    assertThat(ofTask(pod)).containsKeys("_FSEC_A_K", "_FSEC_A_V1_K");
    has(ofTask(pod), "/CERT/value", "/etc/flyte/secrets/tls/cert");
    has(
        pod,
        "/spec/volumes/0/secret/items",
        "[{key: cert, path: cert}, {key: cert, path: v1/cert}]");
  }

  @Test
  void awsSecretsArePulledBeforeAnyOtherContainer() {
    String secret = "{group: 'arn:aws:secretsmanager:r:1:secret:', key: Prod/Db-x, envVar: DB}";
    Pod pod =
        build(
            "aws, awsSecretManager: {sidecarImage: puller, resources: {limits: {memory: 1Gi}}}",
            requesting(secret + ", " + secret, "dataConfig: {enabled: true}"));
    String file = "/arn:aws:secretsmanager:r:1:secret:/prod/db-x";

    assertThat(pod.getSpec().getInitContainers())
        .map(Container::getName)
        .containsExactly("aws-pull-secret-0", PodMetadata.DOWNLOADER, PodMetadata.primary(pod));
    Container puller = pod.getSpec().getInitContainers().get(0);
    has(puller, "/image", "puller");
    has(puller, "/resources", "{limits: {memory: 1Gi}}");
    has(puller, "/volumeMounts", "[{name: aws-secret-vol, mountPath: /tmp}]");
    has(variables(puller), "/SECRET_ARN/value", "'arn:aws:secretsmanager:r:1:secret:Prod/Db-x'");
    has(variables(puller), "/SECRET_FILENAME/value", "'" + file + "'");
    Container task = pod.getSpec().getInitContainers().get(2);
    has(
        task,
        "/volumeMounts/2",
        "{name: aws-secret-vol, mountPath: /etc/flyte/secrets, readOnly: true}");
    has(variables(task), "/DB/value", "'/etc/flyte/secrets" + file + "'");
    has(pod, "/spec/volumes/2/emptyDir", "{medium: Memory}");
  }

  /** Runs the container's command, with a gcloud that writes its arguments as the secret. */
  @ParameterizedTest
  @CsvSource({
    "My Key, my key/3, secrets versions access 3 --secret=My Key",
    "projects/1/secrets/Key, projects/1/secrets/key/3, secrets versions access projects/1/secrets/Key/versions/3"
  })
  void aGcpSecretLandsWhereAnyUserOfFlytekitReadsIt(String group, String file, String arguments)
      throws IOException, InterruptedException {
    Path gcloud =
        Files.writeString(
            folder.resolve("gcloud"),
            """
            #!/bin/sh
            for last; do :; done
            umask 077
            echo "$*" > "${last#--out-file=}"
            """);
    Files.setPosixFilePermissions(gcloud, PosixFilePermissions.fromString("rwx------"));
    Pod pod = build("GCP", "{group: '%s', groupVersion: '3'}".formatted(group));
    Container puller = pod.getSpec().getInitContainers().get(0);
    var process =
        new ProcessBuilder(
            Stream.concat(puller.getCommand().stream(), puller.getArgs().stream())
                .map(word -> word.replace("/etc/flyte/secrets", folder.toString()))
                .toList());
    process.environment().put("PATH", folder + ":" + System.getenv("PATH"));

    assertThat(process.start().waitFor()).isZero();
    assertThat(folder.resolve(file)).content().startsWith(arguments + " --out-file=");
    assertThat(Files.getPosixFilePermissions(folder.resolve(file)))
        .contains(PosixFilePermission.OTHERS_READ);
    has(puller, "/resources/limits", "{cpu: 200m, memory: 500Mi}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2 | key: Api-Key                    | kv/app/api-key | index .Data.data "Api-Key"
          1 | key: k                          | kv/app/k       | index .Data "k"
          1 | key: k, groupVersion: kv2       | kv/app/k       | index .Data.data "k"
          2 | key: a.b, groupVersion: kv1     | kv/app/a.b     | or (index .Data "a.b") .Data.a.b
          """)
  void vaultIsAskedThroughAnnotations(int version, String request, String file, String field) {
    Pod pod =
        build(
            "Vault, vaultSecretManager: {kvVersion: %d, role: etl, annotations: {%sauth-type: jwt}}"
                .formatted(version, VAULT),
            "{group: kv/App, " + request + "}");

    assertThat(pod.getMetadata().getAnnotations())
        .containsEntry(VAULT + "agent-inject", "true")
        .containsEntry(VAULT + "agent-init-first", "true")
        .containsEntry(VAULT + "role", "etl")
        .containsEntry(VAULT + "auth-type", "jwt")
        .containsValues(
            "kv/App", file, "{{- with secret \"kv/App\" -}}{{ " + field + " }}{{- end -}}");
    assertThat(pod.getMetadata().getAnnotations().keySet())
        .allMatch(name -> name.substring(name.indexOf('/') + 1).length() <= 63);
  }

  @Test
  void aGlobalSecretComesFirstAndOnlyIfItIsGranted() throws IOException {
    Files.writeString(Files.createDirectories(folder.resolve("db")).resolve("file"), "filed");
    Pod pod =
        build(
            "K8s",
            """
            {group: db, key: word, envVar: WORD}, {group: db, key: file},
            {group: db, key: theirs, mountRequirement: ENV_VAR}""");

    has(ofTask(pod), "/_FSEC_DB_WORD/value", "a$$(HOME)");
    has(ofTask(pod), "/WORD/value", "a$$(HOME)");
    has(ofTask(pod), "/_FSEC_DB_FILE/value", "filed");
    has(ofTask(pod), "/_FSEC_DB_THEIRS/valueFrom/secretKeyRef/name", "db");
    assertThat(pod.getSpec().getVolumes()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          AWS    | group: a, key: b, mountRequirement: ENV_VAR  | only as files
          AWS    | group: a, key: ../../b                       | needs a group and a key
          GCP    | group: a, key: b                             | needs a group and a group_version
          GCP    | group: 'a; id', groupVersion: '1'            | needs a group and a group_version
          GCP    | group: a, groupVersion: --help               | needs a group and a group_version
          Vault  | group: 'a" -}}', key: b                      | needs a group and a key
          Global | group: db, key: theirs                       | not listed for this project
          Global | group: client, key: secret                   | not listed for this project
          Global | group: db, key: unset                        | neither the variable FLYTE_SECRET_DB_UNSET
          Global | group: db, key: word, mountRequirement: FILE | global secrets are variables
          """)
  void aRequestThatCannotBeServedFailsWithItsCause(String manager, String request, String cause) {
    assertThatThrownBy(() -> build(manager, "{" + request + "}"))
        .isInstanceOf(AttemptFailure.class)
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @CsvSource({"K8s", "AWS", "GCP", "Vault"})
  void warmPodsAreSharedOnlyByTasksWithTheSameSecrets(String manager) {
    String one = "{group: a, groupVersion: v, key: k}";
    String other = "{group: b, groupVersion: v, key: k}";
    Attempt both = requesting(one + ", " + other, "");

    assertThat(WarmEligibility.obstacle(both, build(manager, both))).isEmpty();
    assertThat(pool(manager, both))
        .isEqualTo(pool(manager, requesting(other + ", " + one, "")))
        .isNotEqualTo(pool(manager, requesting(one, "")));
  }

  @Test
  void credentialsWithALeaseNeedAPodOfTheirOwn() {
    Attempt attempt = requesting("{group: database/creds/app, groupVersion: db, key: all}", "");

    assertThat(WarmEligibility.obstacle(attempt, build("Vault", attempt)))
        .contains("its secret from Vault may expire");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          matchLabels: {team: a}                                      | true
          matchLabels: [{team: b}]                                    | false
          matchExpressions: [{key: team, operator: In, values: [a]}]  | true
          matchExpressions: {key: team, operator: NotIn, values: a}   | false
          matchExpressions: [{key: other, operator: Exists}]          | false
          matchExpressions: [{key: other, operator: DoesNotExist}]    | true
          """)
  void namespacesAreSelectedByTheirLabels(String selector, boolean included) {
    Configuration configuration =
        Configuration.parse("test.yaml", "webhook: {namespaceSelector: {" + selector + "}}");

    assertThat(SecretNamespaces.read(configuration).orElseThrow().includes(Map.of("team", "a")))
        .isEqualTo(included);
  }

  private PoolKey pool(String manager, Attempt attempt) {
    return PoolKey.of(attempt, build(manager, attempt));
  }
}
