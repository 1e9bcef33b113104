package turboprop.admin.launch.settings;

import com.google.protobuf.BoolValue;
import flyteidl.admin.TaskResourceAttributes;
import flyteidl.admin.TaskResourceSpec;
import flyteidl.admin.WorkflowExecutionConfig;
import java.util.regex.Pattern;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.catalog.project.LabelRules;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;
import turboprop.runtime.config.ValueParsers;
import turboprop.workflow.compiler.Quantity;

/** The last entry of each precedence list. {@code roleNameKey} is the IAM role's annotation. */
public record ServerDefaults(
    WorkflowExecutionConfig executionConfig,
    TaskResourceAttributes taskResources,
    String namespaceTemplate,
    String roleNameKey,
    int eventVersion,
    String metadataPrefix,
    IdentityAnnotations identityAnnotations) {

  private static final Pattern PROJECT = Pattern.compile("\\{\\{\\s*project\\s*}}");
  private static final Pattern DOMAIN = Pattern.compile("\\{\\{\\s*domain\\s*}}");

  public static ServerDefaults read(Configuration configuration) {
    Section admin = configuration.section("flyteadmin");
    return new ServerDefaults(
        executionConfig(admin, configuration.section("propeller")),
        taskResources(configuration.section("task_resources")),
        configuration
            .section("namespace_mapping")
            .value("template", ServerDefaults::template)
            .orElse("{{ project }}-{{ domain }}"),
        admin.string("roleNameKey", "iam.amazonaws.com/role"),
        admin.integer("eventVersion", 2, 0, Integer.MAX_VALUE),
        configuration
            .section("propeller")
            .value("metadata-prefix", ServerDefaults::metadataPrefix)
            .orElse(""),
        IdentityAnnotations.read(admin));
  }

  private static String metadataPrefix(String text) {
    String folder = ValueParsers.storeFolder(text);
    if ((folder + "/").matches("uploads/.*|(.*/)?_uploads/.*")) {
      throw new IllegalArgumentException("must not lie among the uploads, got '" + text + "'");
    }
    return folder;
  }

  String namespace(String project, String domain) {
    return fill(namespaceTemplate, project, domain);
  }

  private static String fill(String template, String project, String domain) {
    return DOMAIN.matcher(PROJECT.matcher(template).replaceAll(project)).replaceAll(domain);
  }

  private static String template(String text) {
    if (!fill(text, "p", "d").matches("[a-z0-9]([a-z0-9-]*[a-z0-9])?")) {
      throw new IllegalArgumentException(
          "must be made of {{ project }}, {{ domain }}, lower-case letters, digits and inner hyphens, got '"
              + text
              + "'");
    }
    return text;
  }

  private static WorkflowExecutionConfig executionConfig(Section admin, Section propeller) {
    WorkflowExecutionConfig.Builder config =
        WorkflowExecutionConfig.newBuilder()
            .setMaxParallelism(admin.integer("maxParallelism", 25, 0, Integer.MAX_VALUE))
            .setOverwriteCache(admin.bool("overwriteCache", false));
    if (admin.bool("interruptible", false)) {
      config.setInterruptible(BoolValue.of(true));
    }
    admin
        .stringMap("labels")
        .forEach((key, value) -> config.getLabelsBuilder().putValues(key, value));
    admin
        .stringMap("annotations")
        .forEach((key, value) -> config.getAnnotationsBuilder().putValues(key, value));
    admin
        .stringMap("envs")
        .forEach(
            (key, value) -> config.getEnvsBuilder().addValuesBuilder().setKey(key).setValue(value));
    admin
        .nonEmptyString("outputLocationPrefix")
        .or(() -> propeller.string("rawoutput-prefix"))
        .ifPresent(
            prefix -> config.getRawOutputDataConfigBuilder().setOutputLocationPrefix(prefix));
    admin
        .string("assumableIamRole")
        .ifPresent(role -> config.getSecurityContextBuilder().getRunAsBuilder().setIamRole(role));
    admin
        .string("k8sServiceAccount")
        .ifPresent(
            account ->
                config.getSecurityContextBuilder().getRunAsBuilder().setK8SServiceAccount(account));
    try {
      LabelRules.check("every execution", config.build().getLabels());
    } catch (InvalidRequest e) {
      throw admin.invalid("labels", String.valueOf(e.getMessage()));
    }
    return config.build();
  }

  private static TaskResourceAttributes taskResources(Section section) {
    TaskResourceSpec defaults = resources(section.section("defaults"));
    TaskResourceSpec limits = resources(section.section("limits"));
    TaskResourceAttributes.Builder resources = TaskResourceAttributes.newBuilder();
    if (defaults.getSerializedSize() > 0) {
      resources.setDefaults(defaults);
    }
    if (limits.getSerializedSize() > 0) {
      resources.setLimits(limits);
    }
    return resources.build();
  }

  private static TaskResourceSpec resources(Section section) {
    return TaskResourceSpec.newBuilder()
        .setCpu(quantity(section, "cpu"))
        .setGpu(quantity(section, "gpu"))
        .setMemory(quantity(section, "memory"))
        .setEphemeralStorage(quantity(section, "ephemeralStorage"))
        .build();
  }

  /** Flyte's files write 0 for "not set". */
  private static String quantity(Section section, String key) {
    return section
        .value(key, Quantity::parse)
        .filter(quantity -> quantity.amount().signum() != 0)
        .map(Quantity::toString)
        .orElse("");
  }
}
