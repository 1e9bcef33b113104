package turboprop.gateway.process;

import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import flyteidl.core.Container;
import flyteidl.core.KeyValuePair;
import flyteidl.core.TaskTemplate;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import turboprop.gateway.task.AttemptFailure;
import turboprop.gateway.task.Reports;

/** The part of a task's container that a process can stand in for. The image is not used. */
record Program(List<String> arguments, List<KeyValuePair> environment) {
  private static final String FAST_EXECUTE = "pyflyte-fast-execute";

  /** Throws {@link AttemptFailure} for a task that needs a real container. */
  static Program of(TaskTemplate template) {
    if (template.getType().equals("raw-container")
        || template.getContainer().getDataConfig().getEnabled()
        || template.getK8SPod().getDataConfig().getEnabled()) {
      throw refusal(template, "it is a raw container, which needs its image");
    }
    Container container = template.hasK8SPod() ? onlyContainer(template) : template.getContainer();
    List<String> arguments =
        Stream.concat(container.getCommandList().stream(), container.getArgsList().stream())
            .toList();
    if (arguments.isEmpty()) {
      throw refusal(template, "it has no command");
    }
    return new Program(unpackingInPlace(arguments), container.getEnvList());
  }

  /** Code that was to be unpacked in the image's /root goes to the attempt's own folder. */
  private static List<String> unpackingInPlace(List<String> arguments) {
    int option = arguments.indexOf("--dest-dir");
    if (!arguments.get(0).equals(FAST_EXECUTE) || option < 0 || option + 1 == arguments.size()) {
      return arguments;
    }
    List<String> changed = new ArrayList<>(arguments);
    changed.set(option + 1, ".");
    return List.copyOf(changed);
  }

  private static Container onlyContainer(TaskTemplate template) {
    Struct pod = template.getK8SPod().getPodSpec();
    List<Value> containers = list(pod, "containers");
    if (containers.size() != 1 || !list(pod, "initContainers").isEmpty()) {
      throw refusal(template, "its pod does not have exactly one container");
    }
    Struct spec = containers.get(0).getStructValue();
    Container.Builder container = Container.newBuilder();
    list(spec, "command").forEach(word -> container.addCommand(word.getStringValue()));
    list(spec, "args").forEach(word -> container.addArgs(word.getStringValue()));
    list(spec, "env").stream()
        .map(Value::getStructValue)
        .filter(variable -> !variable.containsFields("valueFrom"))
        .forEach(
            variable ->
                container
                    .addEnvBuilder()
                    .setKey(field(variable, "name").getStringValue())
                    .setValue(field(variable, "value").getStringValue()));
    return container.build();
  }

  private static List<Value> list(Struct struct, String name) {
    return field(struct, name).getListValue().getValuesList();
  }

  private static Value field(Struct struct, String name) {
    return struct.getFieldsOrDefault(name, Value.getDefaultInstance());
  }

  static AttemptFailure refusal(TaskTemplate template, String cause) {
    return new AttemptFailure(
        Reports.permanentUserFailure(
            "BadTaskSpecification",
            "Cannot run task %s, of type '%s', as a local process: %s"
                .formatted(template.getId().getName(), template.getType(), cause)));
  }
}
