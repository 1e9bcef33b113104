package turboprop.gateway.runners.pod;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.google.protobuf.InvalidProtocolBufferException;
import java.io.IOException;
import java.io.UncheckedIOException;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.Samples;
import turboprop.v1.LaunchAttempt;

/** Kubernetes objects and protobuf messages, written as YAML. */
public final class Manifests {
  private static final YAMLMapper YAML = new YAMLMapper();

  private Manifests() {}

  public static <T> T parse(String yaml, Class<T> type) {
    try {
      return YAML.readValue(yaml, type);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static <B extends com.google.protobuf.Message.Builder> B merge(String yaml, B message) {
    try {
      com.google.protobuf.util.JsonFormat.parser()
          .merge(parse(yaml, JsonNode.class).toString(), message);
      return message;
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalArgumentException(e);
    }
  }

  /** A task with a container, in the namespace {@code p-d}, with these fields on top. */
  public static Attempt attempt(String launch) {
    LaunchAttempt.Builder plain =
        merge(
            "{settings: {namespace: p-d}, workflow: {name: My.Flow}, template: {container: {image: img}}}",
            Samples.launch().clearTemplate());
    plain.getTemplateBuilder().mergeFrom(Samples.launch().getTemplate());
    return Samples.attempt(
        "n0", plain.mergeFrom(merge(launch, LaunchAttempt.newBuilder()).build()));
  }

  public static JsonNode at(Object value, String pointer) {
    return YAML.valueToTree(value).at(pointer);
  }
}
