package turboprop.sandbox.check;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Gives a service what its predecessor in Flyte had for reaching the cloud, and the variables and
 * volumes that the settings refer to.
 *
 * @param settings the values of all keys that are kept
 * @param steps gets what the operator still has to do
 */
record ServiceValues(FlyteRelease release, List<String> settings, Set<String> steps) {
  private static final String CLOUD_ANNOTATION =
      "(eks\\.amazonaws\\.com|iam\\.amazonaws\\.com|iam\\.gke\\.io|azure\\.workload\\.identity)/.*";
  private static final String CLOUD_VARIABLE = "(AWS|AZURE|GOOGLE|FLYTE_SECRET)_.*";

  /**
   * @param folders that the service reads although no setting names them
   */
  ObjectNode of(String service, List<String> folders) {
    ObjectNode values = JsonNodeFactory.instance.objectNode();
    release
        .predecessorOf(service)
        .ifPresent(
            flyte -> {
              addIdentity(values, flyte);
              List<String> paths = new ArrayList<>(folders);
              paths.addAll(settings);
              addVariables(values, flyte);
              values.path("env").forEach(variable -> paths.add(variable.path("value").asText()));
              addVolumes(values, flyte, paths);
            });
    return values;
  }

  private void addIdentity(ObjectNode values, FlyteContainer flyte) {
    release
        .serviceAccountOf(flyte)
        .ifPresent(it -> copy(it.at("/metadata/annotations"), values, "serviceAccountAnnotations"));
    copy(flyte.pod().at("/metadata/labels"), values, "podLabels");
    copy(flyte.pod().at("/metadata/annotations"), values, "podAnnotations");
    if (values.has("serviceAccountAnnotations")) {
      steps.add(
          "Let the chart's three service accounts take the cloud identities that"
              + " serviceAccountAnnotations names. These trust only Flyte's accounts so far");
    }
  }

  private static void copy(JsonNode entries, ObjectNode values, String field) {
    entries.properties().stream()
        .filter(entry -> entry.getKey().matches(CLOUD_ANNOTATION))
        .forEach(it -> values.withObjectProperty(field).put(it.getKey(), it.getValue().asText()));
  }

  private void addVariables(ObjectNode values, FlyteContainer flyte) {
    for (JsonNode variable : flyte.variables()) {
      String name = variable.path("name").asText();
      String text = variable.path("value").asText();
      if (!name.matches(CLOUD_VARIABLE) && !settings.contains(name)) {
        continue;
      }
      if (!text.isEmpty() && !text.startsWith("/") && PrivateSettings.looksPrivate(name, text)) {
        steps.add("Give the services the variable %s from a Secret, under env".formatted(name));
      } else {
        values.withArrayProperty("env").add(variable);
        needs(variable.at("/valueFrom/secretKeyRef/name"));
      }
    }
    if (flyte.container().has("envFrom")) {
      steps.add("Add what the services need of the envFrom of %s, under env".formatted(flyte));
    }
  }

  private void addVolumes(ObjectNode values, FlyteContainer flyte, List<String> paths) {
    for (JsonNode mount : flyte.mounts()) {
      String folder = FlyteContainer.pathOf(mount) + "/";
      if (paths.stream().noneMatch(path -> (path + "/").startsWith(folder))) {
        continue;
      }
      flyte
          .volumeOf(mount)
          .filter(volume -> !volume.has("emptyDir"))
          .ifPresent(
              volume -> {
                // The chart's own volumes have names such as config and secrets.
                String name = "flyte-" + values.path("volumes").size();
                values.withArrayProperty("volumes").add(renamed(volume, name));
                values.withArrayProperty("volumeMounts").add(renamed(mount, name));
                needs(volume.at("/secret/secretName"));
                volume.at("/projected/sources").forEach(source -> needs(source.at("/secret/name")));
              });
    }
  }

  private static ObjectNode renamed(JsonNode object, String name) {
    return object.<ObjectNode>deepCopy().put("name", name);
  }

  private void needs(JsonNode secret) {
    if (secret.isTextual()) {
      steps.add("Copy the Secret %s to Turboprop's namespace".formatted(secret.asText()));
    }
  }
}
