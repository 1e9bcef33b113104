package turboprop.sandbox.check;

import static java.nio.file.attribute.PosixFilePermission.OWNER_READ;
import static java.nio.file.attribute.PosixFilePermission.OWNER_WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.yaml.snakeyaml.Yaml;
import picocli.CommandLine;

class CheckConfigCommandTest {
  @TempDir Path folder;

  @Test
  void sortsTheKeysOfASoundConfigurationAndShowsNoValue() throws IOException {
    String report =
        check(
            0,
            """
            logger: {level: 4, show-source: true}
            storage:
              container: data
              connection: {access-key: id, secret-key: hush}
              cache: {max_size_mbs: 10}
            """,
            "propeller: {workers: 40, rawoutput-prefix: 's3://raw/'}");
    assertThat(under("Used", report))
        .containsExactly(
            "0.yaml: storage.container",
            "0.yaml: storage.connection.access-key",
            "0.yaml: storage.connection.secret-key",
            "1.yaml: propeller.rawoutput-prefix");
    assertThat(keysUnder("Ignored, with nothing lost", report))
        .containsExactly("logger", "storage.cache", "propeller.workers");
    assertThat(report).contains("4 used, 3 ignored, 0 rejected.").doesNotContain("hush");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          propeller: {Include-Project-Label: [a]}                    | Ignored, which changes how   | turboprop.pools
          plugins: {spark: {spark-config-default: [{a.b: c}]}}       | Ignored, which changes how   | plugins.spark: Turboprop lacks
          catalog-cache: {type: noop}                                | Ignored, which changes how   | use the cache
          catalog-cache: {type: datacatalog}                         | Ignored, with nothing lost   | catalog-cache.type
          propeller: {resourcemanager: {type: redis}}                | Ignored, which changes how   | quotas
          propeller: {resourcemanager: {type: noop, redis: {a: b}}}  | Ignored, with nothing lost   | propeller.resourcemanager
          clusters: {clusterConfigs: [{name: a, endpoint: b}]}       | Ignored, which changes how   | clusterConfigs[0].endpoint
          externalEvents: {enable: yes, type: aws}                   | Ignored, which changes some  | not published
          externalEvents: {enable: no, type: aws}                    | Ignored, with nothing lost   | externalEvents
          propeller: {publish-k8s-events: off}                       | Ignored, with nothing lost   | publish-k8s-events
          propeller: {node-config: {default-max-atempts: 3}}         | Ignored, and unknown         | default-max-atempts
          webhook: {embeddedSecretManagerConfig: {type: AWS}}        | Ignored, and unknown         | embeddedSecretManagerConfig.type
          tasks: {task-plugins: {enabled-plugins: [container, Ray]}} | Also different               | an agent runs them: ray
          task_resources: {defaults: {cpu: 1}}                       | Also different               | defaults.memory is not set
          logger: {level: 1}                                         | Also different               | no storage section
          """)
  void saysWhatIsLost(String yaml, String heading, String finding) throws IOException {
    assertThat(under(heading, check(0, yaml))).anyMatch(line -> line.contains(finding));
  }

  @Test
  void readsTheFilesThatAReleasesContainersRead() throws IOException {
    String report = check(0, release());

    assertThat(under("Used", report))
        .contains(
            "configmap/engine/core.yaml: propeller.node-config.default-max-attempts",
            "secret/keys/z.yaml: storage.connection.secret-key",
            "the arguments of engine: propeller.limit-namespace",
            "the arguments of api: flyte.admin.seedProjects[0]");
    assertThat(under("Not checked", report))
        .containsExactlyInAnyOrder(
            "The Secret elsewhere was not found, so any settings in it are left out",
            "configmap/engine/core.yaml: cluster_resources.templateData.owner.valueFrom.filePath:"
                + " It needs a file or variable that only Flyte's pods have");
    assertThat(report).doesNotContain("notes.txt", "unrelated", "hush");
  }

  @Test
  void readsTheSameFromUtf16AndFromAList() throws IOException {
    String expected = check(0, release());
    Path file = Files.writeString(folder.resolve("0.yaml"), release(), StandardCharsets.UTF_16);
    assertThat(run(0, file.toString())).isEqualTo(expected);

    List<Object> objects = new ArrayList<>();
    new Yaml().loadAll(release()).forEach(objects::add);
    assertThat(
            check(0, new Yaml().dump(Map.of("apiVersion", "v1", "kind", "List", "items", objects))))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "flyteadmin: {maxParallelism: hush-hush}",
        "plugins: {k8s: {default-tolerations: [{tolerationSeconds: hush-hush}]}}",
        "storage: {container: 's3://HUSH-HUSH'}",
        "a: *hush-hush"
      })
  void aRejectionShowsNoValueOfASecret(String yaml) throws IOException {
    String report = check(1, release().replace("flyteadmin: {envs: {A: hush-a}}", yaml));

    assertThat(under("Rejected", report))
        .singleElement()
        .asString()
        .endsWith("since it may be from a Secret");
    assertThat(report).doesNotContainIgnoringCase("hush");
  }

  @Test
  void aReleaseWithoutStorageIsRejected() throws IOException {
    String report = check(1, release().replace("storage:", "storeage:"));

    assertThat(under("Rejected", report)).singleElement().asString().contains("no storage section");
  }

  @Test
  void writesValuesAndKeepsTheSecretsApart() throws IOException {
    Path manifests = Files.writeString(folder.resolve("release.yaml"), release());
    Path values = folder.resolve("values.yaml");
    Path secrets = folder.resolve("secrets.yaml");
    String[] arguments = {
      manifests.toString(), "--write-values=" + values, "--write-secrets=" + secrets
    };
    assertThat(run(0, arguments)).doesNotContain("hush");

    assertThat(values).content().doesNotContain("hush", "workers", "templatePath");
    assertThat(secrets).content().contains("hush-a", "hush-key", "hush-token");
    assertThat(Files.getPosixFilePermissions(secrets)).containsOnly(OWNER_READ, OWNER_WRITE);
    JsonNode written = new ObjectMapper().valueToTree(new Yaml().load(Files.readString(values)));
    Map.of(
            "/storage/bucket", "data",
            "/tasks/namespace", "work",
            "/tasks/extraRules/0/resources/0", "rolebindings",
            "/config/propeller/node-config/default-max-attempts", "3",
            "/config/plugins/k8s/default-env-vars/REGION", "north",
            "/config/task_resources/limits/memory", "1Gi",
            "/admin/serviceAccountAnnotations/eks.amazonaws.com~1role-arn", "api-role",
            "/gateway/volumeMounts/0/mountPath", "/etc/owner",
            "/secretConfig/secret", "turboprop-config")
        .forEach(
            (pointer, text) ->
                assertThat(written.at(pointer).asText()).as(pointer).isEqualTo(text));
    assertThat(written.at("/tasks/templates").fieldNames())
        .toIterable()
        .containsExactly("binding.yaml");

    Files.writeString(values, "edited");
    run(1, arguments);
    assertThat(values).hasContent("edited");
  }

  @Test
  void theValuesKeepADatabasePortOfFiveDigits() throws IOException {
    String yaml = "database: {postgres: {host: db.invalid, port: 25060}}";
    Path settings = Files.writeString(folder.resolve("settings.yaml"), yaml);
    Path values = folder.resolve("values.yaml");

    run(0, settings.toString(), "--write-values=" + values);

    assertThat(values).content().contains("port: 25060");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          selfAuthServer: {issuer: x}                                   | /auth/provider/url | /auth/issuer
          authServerType: Self, externalAuthServer: {baseUrl: unused}   | /auth/provider/url | /auth/issuer
          authServerType: External, selfAuthServer: {issuer: unused}    | /auth/issuer       | /auth/provider
          """)
  void theValuesKeepTheKindOfAuthorisationServer(String appAuth, String set, String unset)
      throws IOException {
    Path settings =
        Files.writeString(
            folder.resolve("settings.yaml"),
            """
            server: {security: {useAuth: true}}
            auth:
              authorizedUris: ["https://flyte.invalid"]
              userAuth: {openId: {baseUrl: "https://login.invalid", clientId: web}}
              appAuth: {%s}
            """
                .formatted(appAuth));
    Path values = folder.resolve("values.yaml");

    assertThat(run(0, settings.toString(), "--write-values=" + values))
        .doesNotContain("Ignored, and unknown");

    JsonNode written = new ObjectMapper().valueToTree(new Yaml().load(Files.readString(values)));
    assertThat(written.at(set).asText()).isEqualTo("https://login.invalid");
    assertThat(written.at(unset).isMissingNode()).isTrue();
  }

  @Test
  void theValuesNameTheKindOfStore() throws IOException {
    String storage = "storage: {container: data, stow: {kind: azure, config: {account: one}}}";
    Path values = folder.resolve("values.yaml");
    run(
        0,
        Files.writeString(folder.resolve("a.yaml"), storage).toString(),
        "--write-values=" + values);

    Map<String, Object> written = new Yaml().load(Files.readString(values));
    assertThat(written)
        .containsEntry("storage", Map.of("bucket", "data", "kind", "azure", "account", "one"));
  }

  @Test
  void theValuesDoNotSilentlyKeepAddressesThatLeadToFlyte() throws IOException {
    String yaml =
        """
        database: {host: 127.0.0.1}
        plugins: {k8s: {default-env-vars: [{FLYTE_PLATFORM_URL: "flyteadmin:81"}]}}
        """;
    Path values = folder.resolve("values.yaml");
    run(
        0,
        Files.writeString(folder.resolve("a.yaml"), yaml).toString(),
        "--write-values=" + values);

    assertThat(values)
        .content()
        .contains("example in database.host", "Remove FLYTE_PLATFORM_URL")
        .doesNotContain("127.0.0.1");
  }

  @Test
  void reportsEveryWrongKeyAndStillSortsTheRest() throws IOException {
    String report =
        check(
            1,
            """
            flyteadmin: {MAXPARALLELISM: many, interruptible: perhaps, overwriteCache: true}
            task_resources: {limits: {cpu: lots}}
            plugins: {agent-service: {pollInterval: often}}
            turboprop: {clutser: east, kafka: {partitoins: 3}}
            """,
            "a: [",
            "logger: {level: 4}");
    assertThat(under("Used", report)).containsExactly("0.yaml: flyteadmin.overwriteCache");
    assertThat(keysUnder("Ignored", report)).containsExactly("logger");
    assertThat(under("Rejected", report))
        .map(line -> line.split(": ")[1])
        .containsExactlyInAnyOrder(
            "line 1",
            "flyteadmin.maxParallelism",
            "flyteadmin.interruptible",
            "task_resources.limits.cpu",
            "plugins.agent-service.pollInterval",
            "turboprop.clutser",
            "turboprop.kafka.partitoins");
  }

  @Test
  void aKeyThatItsSectionNeedsIsRejectedOnceAndLeavesTheSectionUnchecked() throws IOException {
    String report =
        check(
            1,
            """
            storage: {container: 's3://data', connection: {region: eu-west-1}}
            domains: [{name: Nameless}, {id: production}]
            """);
    assertThat(under("Rejected", report))
        .map(line -> line.split(": ")[1])
        .containsExactlyInAnyOrder("storage.container", "domains[0].id");
    assertThat(under("Not checked", report))
        .containsExactly("0.yaml: storage.connection.region", "0.yaml: domains[0].name");
    assertThat(under("Used", report)).containsExactly("0.yaml: domains[1].id");
  }

  private String check(int exitCode, String... texts) throws IOException {
    List<String> arguments = new ArrayList<>();
    for (int i = 0; i < texts.length; i++) {
      arguments.add(Files.writeString(folder.resolve(i + ".yaml"), texts[i]).toString());
    }
    return run(exitCode, arguments.toArray(String[]::new));
  }

  private String run(int exitCode, String... arguments) {
    var out = new StringWriter();
    int actual =
        new CommandLine(new CheckConfigCommand())
            .setOut(new PrintWriter(out))
            .setErr(new PrintWriter(out))
            .execute(arguments);
    assertThat(actual).as(out.toString()).isEqualTo(exitCode);
    return out.toString().replace(folder + "/", "");
  }

  private static String release() throws IOException {
    return Files.readString(Path.of("src/test/resources/flyte-release.yaml"));
  }

  private static List<String> keysUnder(String heading, String report) {
    return under(heading, report).stream().map(line -> line.split(": ", -1)[1]).toList();
  }

  private static List<String> under(String heading, String report) {
    return report
        .lines()
        .dropWhile(line -> !line.startsWith(heading))
        .skip(1)
        .takeWhile(line -> !line.isEmpty())
        .map(String::strip)
        .toList();
  }
}
