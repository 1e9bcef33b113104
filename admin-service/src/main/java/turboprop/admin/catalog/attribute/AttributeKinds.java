package turboprop.admin.catalog.attribute;

import flyteidl.admin.MatchableResource;
import flyteidl.admin.MatchingAttributes;
import flyteidl.admin.PluginOverride;
import flyteidl.admin.PluginOverrides;
import flyteidl.admin.WorkflowExecutionConfig;
import java.util.LinkedHashMap;
import java.util.Map;
import turboprop.admin.base.error.InvalidRequest;

/** The kinds of attribute, and how a value of each combines with an earlier one. */
final class AttributeKinds {
  private AttributeKinds() {}

  static MatchableResource typeOf(MatchingAttributes attributes) {
    return switch (attributes.getTargetCase()) {
      case TASK_RESOURCE_ATTRIBUTES -> MatchableResource.TASK_RESOURCE;
      case CLUSTER_RESOURCE_ATTRIBUTES -> MatchableResource.CLUSTER_RESOURCE;
      case EXECUTION_QUEUE_ATTRIBUTES -> MatchableResource.EXECUTION_QUEUE;
      case EXECUTION_CLUSTER_LABEL -> MatchableResource.EXECUTION_CLUSTER_LABEL;
      case QUALITY_OF_SERVICE -> MatchableResource.QUALITY_OF_SERVICE_SPECIFICATION;
      case PLUGIN_OVERRIDES -> MatchableResource.PLUGIN_OVERRIDE;
      case WORKFLOW_EXECUTION_CONFIG -> MatchableResource.WORKFLOW_EXECUTION_CONFIG;
      case CLUSTER_ASSIGNMENT -> MatchableResource.CLUSTER_ASSIGNMENT;
      case TARGET_NOT_SET ->
          throw new InvalidRequest("Cannot save attributes: matching_attributes is empty");
    };
  }

  static int numberOf(MatchableResource type) {
    if (type == MatchableResource.UNRECOGNIZED) {
      throw new InvalidRequest("resource_type is not a kind of matchable attribute");
    }
    return type.getNumber();
  }

  /** An update replaces what is stored, except that plugin overrides merge by task type. */
  static MatchingAttributes updated(MatchingAttributes stored, MatchingAttributes update) {
    if (!update.hasPluginOverrides()) {
      return update;
    }
    Map<String, PluginOverride> byTaskType = new LinkedHashMap<>();
    for (PluginOverride override :
        stored.toBuilder().mergeFrom(update).getPluginOverrides().getOverridesList()) {
      byTaskType.put(override.getTaskType(), override);
    }
    return MatchingAttributes.newBuilder()
        .setPluginOverrides(PluginOverrides.newBuilder().addAllOverrides(byTaskType.values()))
        .build();
  }

  /** Fills each field that the stored configuration leaves out, whole, from the defaults. */
  static MatchingAttributes withDefaults(
      WorkflowExecutionConfig stored, WorkflowExecutionConfig defaults) {
    var filled = defaults.toBuilder();
    stored.getAllFields().forEach(filled::setField);
    return MatchingAttributes.newBuilder().setWorkflowExecutionConfig(filled).build();
  }
}
