package turboprop.propeller.engine.plan;

import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import flyteidl.core.ArrayNode;
import flyteidl.core.TaskTemplate;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Recognises flytekit's map task where no array node is around it, as when it is launched alone.
 * Its program computes one element, so it can only run as a map.
 */
final class PythonMaps {
  private static final String PROGRAM = "pyflyte-map-execute";
  private static final String BOUND_INPUTS = "vars";

  private PythonMaps() {}

  /** The array node that a map task implies. The task says only which inputs are bound. */
  static Optional<ArrayNode> around(TaskTemplate task) {
    return commandLines(task)
        .filter(words -> words.contains(PROGRAM))
        .findFirst()
        .map(words -> words.subList(words.indexOf(PROGRAM), words.size()))
        .map(words -> ArrayNode.newBuilder().addAllBoundInputs(boundInputs(words)).build());
  }

  private static List<String> boundInputs(List<String> words) {
    int at = words.indexOf(BOUND_INPUTS) + 1;
    return at == 0 || at == words.size() || words.get(at).isEmpty()
        ? List.of()
        : List.of(words.get(at).split(",", -1));
  }

  private static Stream<List<String>> commandLines(TaskTemplate task) {
    Stream<List<String>> inPod =
        list(task.getK8SPod().getPodSpec(), "containers")
            .map(
                container ->
                    list(container.getStructValue(), "args").map(Value::getStringValue).toList());
    return Stream.concat(Stream.of(task.getContainer().getArgsList()), inPod);
  }

  private static Stream<Value> list(Struct object, String name) {
    return object
        .getFieldsOrDefault(name, Value.getDefaultInstance())
        .getListValue()
        .getValuesList()
        .stream();
  }
}
