package turboprop.propeller.engine.plan;

import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import flyteidl.core.ArrayNode;
import flyteidl.core.TaskTemplate;
import flyteidl.core.VariableMap;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.workflow.types.Types;

/**
 * How a map runs, whether it was written as an array node or as a {@code container_array} task.
 *
 * @param parallelism how many elements may be open at once; 0 for no limit
 * @param runsAll whether the remaining elements still run once the map cannot succeed
 * @param boundInputs inputs that go whole to every element, even if they are lists
 * @param picksFromLists whether the element's program expects lists, and picks its own value
 * @param appendsIndex whether the program appends its index to the output prefix
 */
public record MapSpec(
    PlanStep element,
    long parallelism,
    Optional<Long> minSuccesses,
    float minSuccessRatio,
    boolean runsAll,
    List<String> boundInputs,
    boolean picksFromLists,
    boolean appendsIndex) {

  /** The task type of a legacy map, which is also how clients see any map. */
  public static final String LEGACY_TYPE = "container_array";

  private static final String MAP_PROGRAM = "pyflyte-map-execute";
  private static final String BOUND_INPUTS = "vars";

  /** Throws {@link IllegalArgumentException} if a legacy task's settings cannot be used. */
  public static MapSpec of(PlanStep map) {
    PlanStep element = map.inner().get(0);
    return map.node().hasArrayNode() ? of(map.node().getArrayNode(), element) : legacy(element);
  }

  /** The outputs of one element. A program that picks from lists declares the whole map's lists. */
  public VariableMap elementOutputs() {
    return picksFromLists ? Types.elementsOf(element.outputs()) : element.outputs();
  }

  public long successesNeeded(int size) {
    // Converted through its decimal form, since 0.1f is a little more than a tenth.
    BigDecimal share = new BigDecimal(Float.toString(minSuccessRatio));
    return minSuccesses.orElse(
        share.multiply(BigDecimal.valueOf(size)).setScale(0, RoundingMode.CEILING).longValue());
  }

  private static MapSpec of(ArrayNode array, PlanStep element) {
    return new MapSpec(
        element,
        Integer.toUnsignedLong(array.getParallelism()),
        array.hasMinSuccesses()
            ? Optional.of(Integer.toUnsignedLong(array.getMinSuccesses()))
            : Optional.empty(),
        array.hasMinSuccessRatio() ? ratio(array.getMinSuccessRatio()) : 1,
        array.getRunAllSubNodes(),
        array.getBoundInputsList(),
        !array.getIsOriginalSubNodeInterface().getValue(),
        false);
  }

  private static MapSpec legacy(PlanStep element) {
    if (element.callee().getTaskTypeVersion() == 0) {
      throw new IllegalArgumentException(
          "version 0 of " + LEGACY_TYPE + " is not supported; register it with a newer flytekit");
    }
    Struct job = element.callee().getCustom();
    return new MapSpec(
        element,
        Math.max(0, number(job, "parallelism", "parallelism").orElse(0.0).longValue()),
        number(job, "minSuccesses", "min_successes").map(Double::longValue),
        ratio(number(job, "minSuccessRatio", "min_success_ratio").orElse(1.0).floatValue()),
        false,
        List.of(),
        true,
        true);
  }

  private static float ratio(float ratio) {
    if (ratio >= 0 && ratio <= 1) {
      return ratio;
    }
    throw new IllegalArgumentException("min_success_ratio must be from 0 to 1, got " + ratio);
  }

  /** Protobuf's JSON has two spellings of a field, and writes 64-bit integers as strings. */
  private static Optional<Double> number(Struct job, String camelCase, String snakeCase) {
    Value absent = Value.getDefaultInstance();
    Value value = job.getFieldsOrDefault(camelCase, job.getFieldsOrDefault(snakeCase, absent));
    if (value.hasStringValue()) {
      return Optional.of(Double.valueOf(value.getStringValue()));
    }
    return value.hasNumberValue() ? Optional.of(value.getNumberValue()) : Optional.empty();
  }

  /**
   * The array node that flytekit's map task implies when it has none around it, as when it is
   * launched alone. Its program computes one element, so it can only run as a map. The task says
   * only which inputs are bound.
   */
  static Optional<ArrayNode> impliedBy(TaskTemplate task) {
    return commandLines(task)
        .filter(words -> words.contains(MAP_PROGRAM))
        .findFirst()
        .map(words -> words.subList(words.indexOf(MAP_PROGRAM), words.size()))
        .map(words -> ArrayNode.newBuilder().addAllBoundInputs(boundIn(words)).build());
  }

  private static List<String> boundIn(List<String> words) {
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
