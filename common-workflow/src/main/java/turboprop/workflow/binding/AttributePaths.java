package turboprop.workflow.binding;

import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import flyteidl.core.Literal;
import flyteidl.core.PromiseAttribute;
import flyteidl.core.Scalar;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

/** Follows keys and indexes into a value: through lists, maps and unions, then inside a struct. */
record AttributePaths(Function<String, Optional<Literal>> opened) {
  /** An offloaded value may point at another, and a broken one at itself. */
  private static final int MAX_INDIRECTIONS = 8;

  /** How far a path leads through literals, and the steps that are left from there. */
  private record Reached(Literal value, List<PromiseAttribute> rest) {}

  Literal follow(Literal root, List<PromiseAttribute> path) {
    Reached reached = walk(root, path);
    Literal value = reached.value();
    if (reached.rest().isEmpty()) {
      return value;
    }
    if (Literals.isMsgpack(value)) {
      return MsgpackPaths.follow(value.getScalar().getBinary().getValue(), reached.rest());
    }
    if (value.getScalar().hasGeneric()) {
      return followInStruct(value.getScalar().getGeneric(), reached.rest());
    }
    if (value.hasOffloadedMetadata()) {
      throw new BindingException(
          "the value offloaded to %s could not be opened"
              .formatted(value.getOffloadedMetadata().getUri()));
    }
    throw missing(reached.rest().get(0), shape(value));
  }

  Optional<String> firstUnopened(Literal root, List<PromiseAttribute> path) {
    Reached reached = walk(root, path);
    if (reached.rest().isEmpty() || !reached.value().hasOffloadedMetadata()) {
      return Optional.empty();
    }
    return Optional.of(reached.value().getOffloadedMetadata().getUri())
        .filter(uri -> opened.apply(uri).isEmpty());
  }

  private Reached walk(Literal root, List<PromiseAttribute> path) {
    Literal value = root;
    for (int i = 0; i < path.size(); i++) {
      Literal container = open(value);
      Optional<Literal> part =
          step(
              path.get(i),
              container.getCollection().getLiteralsList(),
              container.getMap().getLiteralsMap());
      if (part.isEmpty()) {
        return new Reached(container, path.subList(i, path.size()));
      }
      value = part.get();
    }
    return new Reached(value, List.of());
  }

  private Literal open(Literal literal) {
    Literal value = Literals.unwrap(literal);
    for (int i = 0; i < MAX_INDIRECTIONS && value.hasOffloadedMetadata(); i++) {
      value =
          opened.apply(value.getOffloadedMetadata().getUri()).map(Literals::unwrap).orElse(value);
    }
    return value;
  }

  private static <T> Optional<T> step(
      PromiseAttribute step, List<T> elements, Map<String, T> entries) {
    if (!step.hasIntValue()) {
      return Optional.ofNullable(entries.get(step.getStringValue()));
    }
    int index = step.getIntValue();
    if (index >= 0 && index < elements.size()) {
      return Optional.of(elements.get(index));
    }
    // JSON has only string keys, so that is how an integer key is stored.
    return Optional.ofNullable(entries.get(Integer.toString(index)));
  }

  private static Literal followInStruct(Struct root, List<PromiseAttribute> path) {
    Value value = Value.newBuilder().setStructValue(root).build();
    for (PromiseAttribute step : path) {
      value =
          step(step, value.getListValue().getValuesList(), value.getStructValue().getFieldsMap())
              .orElseThrow(() -> missing(step, "the struct"));
    }
    return toLiteral(value);
  }

  private static Literal toLiteral(Value value) {
    return switch (value.getKindCase()) {
      case STRING_VALUE -> Literals.of(value.getStringValue());
      case NUMBER_VALUE -> Literals.of(value.getNumberValue());
      case BOOL_VALUE -> Literals.of(value.getBoolValue());
      case LIST_VALUE ->
          Literals.list(
              value.getListValue().getValuesList().stream()
                  .map(AttributePaths::toLiteral)
                  .toList());
      case STRUCT_VALUE ->
          Literals.of(Scalar.newBuilder().setGeneric(value.getStructValue()).build());
      case NULL_VALUE, KIND_NOT_SET -> Literals.none();
    };
  }

  private static String shape(Literal value) {
    return value.hasCollection()
        ? "a list of length " + value.getCollection().getLiteralsCount()
        : "a value of type " + Types.describe(Literals.typeOf(value));
  }

  static BindingException missing(PromiseAttribute step, String where) {
    return new BindingException("there is no %s in %s".formatted(Promise.describe(step), where));
  }
}
