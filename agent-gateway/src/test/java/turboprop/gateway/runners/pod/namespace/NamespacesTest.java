package turboprop.gateway.runners.pod.namespace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.PodTemplate;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.runners.pod.Manifests;
import turboprop.runtime.config.Configuration;

class NamespacesTest {
  @TempDir Path folder;
  private final List<String> applied = new ArrayList<>();
  private Instant now = Instant.EPOCH;

  private Namespaces namespaces(String template) throws IOException {
    Files.writeString(folder.resolve("b.yaml"), template);
    Files.writeString(folder.resolve("README"), "{{ nothing }}");
    String config =
        """
        cluster_resources:
          templatePath: %s
          templateData: {cpu: {value: '1'}, memory: {value: 1Gi}, role: {valueFrom: {env: ROLE}}}
          customData:
            - d: [{cpu: {value: '2'}}, {memory: {value: 2Gi}}]
            - other: [{cpu: {value: '9'}}]
        """
            .formatted(folder);
    return new Namespaces(
        NamespaceTemplates.read(Configuration.parse("test.yaml", config), Map.of("ROLE", "reader")),
        (namespace, manifests, acceptedAt) ->
            Uni.createFrom()
                .item(manifests)
                .invoke(applied::addAll)
                .replaceWith(List.<PodTemplate>of()),
        () -> now);
  }

  private static void prepare(Namespaces namespaces, int second, String attributes) {
    String launch =
        "settings: {acceptedAt: '%s', clusterResources: {%s}}"
            .formatted(Instant.ofEpochSecond(second), attributes);
    namespaces.prepare(Manifests.attempt(launch)).await().indefinitely();
  }

  @Test
  void theAttributeBeatsTheDomainWhichBeatsTheDefault() throws IOException {
    Files.writeString(folder.resolve("a.yml"), "{{ namespace }} {{project}} {{ domain }}");
    prepare(namespaces("{{ cpu }} {{ memory }} {{ role }}"), 1, "cpu: '3', namespace: kube-system");
    assertThat(applied).containsExactly("p-d p d", "3 2Gi reader");
  }

  @Test
  void appliesAgainForNewValuesAndAfterTheInterval() throws IOException {
    Namespaces namespaces = namespaces("{{ cpu }}");
    prepare(namespaces, 1, "cpu: '3'");
    prepare(namespaces, 2, "cpu: '3'");
    prepare(namespaces, 3, "cpu: '4'");
    prepare(namespaces, 1, "cpu: '3'");
    assertThat(applied).containsExactly("3", "4");

    Files.writeString(folder.resolve("b.yaml"), "edited {{ cpu }}");
    now = now.plusSeconds(61);
    prepare(namespaces, 3, "cpu: '4'");
    assertThat(applied).containsExactly("3", "4", "edited 4");
  }

  @Test
  void anAttributeCannotAddToAManifest() throws IOException {
    Namespaces namespaces = namespaces("cpu: {{ cpu }}");
    assertThatThrownBy(() -> prepare(namespaces, 1, "cpu: \"1\\n---\\nkind: Role\""))
        .isInstanceOf(AttemptFailure.class)
        .hasMessageContaining("the attribute 'cpu' may hold only");
    prepare(namespaces, 2, "cpu: 500m");
    assertThat(applied).containsExactly("cpu: 500m");
  }

  @Test
  void aMissingValueIsNamed() throws IOException {
    Namespaces namespaces = namespaces("{{ gpus }}");
    assertThatThrownBy(() -> prepare(namespaces, 1, ""))
        .hasMessageContaining("b.yaml needs a value for 'gpus'");
  }
}
