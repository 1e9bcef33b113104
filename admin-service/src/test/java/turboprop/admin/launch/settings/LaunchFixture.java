package turboprop.admin.launch.settings;

import com.google.protobuf.Struct;
import flyteidl.admin.ExecutionSpec;
import flyteidl.admin.LaunchPlanSpec;
import flyteidl.admin.MatchableAttributesConfiguration;
import flyteidl.admin.MatchingAttributes;
import flyteidl.core.QualityOfService;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import turboprop.admin.launch.launcher.LaunchConfig;
import turboprop.admin.launch.settings.SettingsResolver.ResolvedSettings;
import turboprop.runtime.config.Configuration;
import turboprop.state.v1.Launch;

/** A launch in shop/dev of the workflow lib/dev/train, which a test furnishes bit by bit. */
final class LaunchFixture {
  static final Instant NOW = Instant.parse("2030-01-01T12:00:00Z");

  final ExecutionSpec.Builder request = ExecutionSpec.newBuilder();
  final LaunchPlanSpec.Builder plan = LaunchPlanSpec.newBuilder();
  final QualityOfService.Builder workflow = QualityOfService.newBuilder();
  final Map<String, String> projectLabels = new HashMap<>();
  final Struct.Builder claims = Struct.newBuilder();
  final Launch.Builder parent = Launch.newBuilder();

  private final List<MatchableAttributesConfiguration.Builder> attributes = new ArrayList<>();
  private final List<String> files = new ArrayList<>();

  LaunchFixture() {
    plan.getWorkflowIdBuilder().setProject("lib").setDomain("dev").setName("train");
  }

  /**
   * @param scope such as "shop", "shop/dev" or "shop/dev/train"
   */
  MatchingAttributes.Builder attribute(String scope) {
    String[] parts = (scope + "//").split("/", -1);
    var stored =
        MatchableAttributesConfiguration.newBuilder()
            .setProject(parts[0])
            .setDomain(parts[1])
            .setWorkflow(parts[2]);
    attributes.add(0, stored);
    return stored.getAttributesBuilder();
  }

  LaunchFixture configured(String yaml) {
    files.add(yaml);
    return this;
  }

  SettingsResolver resolver() {
    return LaunchConfig.read(Configuration.parse("test.yaml", String.join("\n---\n", files)))
        .resolver();
  }

  ResolvedSettings resolve() {
    return resolver()
        .resolve(
            new SettingSources(
                WorkflowExecutionIdentifier.newBuilder()
                    .setProject("shop")
                    .setDomain("dev")
                    .setName("run")
                    .build(),
                request.build(),
                Optional.of(parent.build()).filter(launch -> launch.getSerializedSize() > 0),
                plan.build(),
                workflow.build(),
                new StoredAttributes(
                    attributes.stream()
                        .map(MatchableAttributesConfiguration.Builder::build)
                        .toList()),
                projectLabels,
                resolver().identityAnnotations().of(claims.build())),
            NOW);
  }
}
