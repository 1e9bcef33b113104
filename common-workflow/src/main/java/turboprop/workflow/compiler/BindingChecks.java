package turboprop.workflow.compiler;

import flyteidl.core.Binding;
import flyteidl.core.BindingData;
import flyteidl.core.LiteralType;
import flyteidl.core.PromiseAttribute;
import flyteidl.core.SimpleType;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import turboprop.workflow.binding.Promise;
import turboprop.workflow.compiler.ErrorReport.Code;
import turboprop.workflow.ids.Ids;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;
import turboprop.workflow.types.ValueChecks;

/**
 * Checks bindings against the outputs of the nodes declared so far. A promise of an undeclared node
 * passes, because that node's own problem has already been reported.
 */
final class BindingChecks {
  private final Map<String, Map<String, LiteralType>> outputs = new HashMap<>();

  void declare(String nodeId, Map<String, LiteralType> nodeOutputs) {
    outputs.put(nodeId, nodeOutputs);
  }

  /** Checks the arguments of a call. The kind is "input", or "output" for a workflow's results. */
  void check(List<Binding> bindings, Signature callee, String kind, ErrorReport report) {
    Map<String, BindingData> bound = byName(bindings, kind, report);
    bound.forEach(
        (name, data) -> {
          String subject = kind + " '" + name + "'";
          LiteralType type = callee.inputs().get(name);
          if (type == null) {
            report.add(Code.VARIABLE_NAME_NOT_FOUND, "there is no " + subject + " to bind");
          } else {
            checkData(data, type, subject, report);
          }
        });
    for (String name : callee.required()) {
      if (!bound.containsKey(name)) {
        report.add(Code.PARAMETER_NOT_BOUND, "%s '%s' is not bound".formatted(kind, name));
      }
    }
  }

  /** The inputs of a node that takes whatever it is given. Empty if a type cannot be known. */
  Optional<Map<String, LiteralType>> infer(List<Binding> bindings, ErrorReport report) {
    Map<String, BindingData> bound = byName(bindings, "input", report);
    Map<String, LiteralType> types = new TreeMap<>();
    bound.forEach((name, data) -> typeOf(data, report).ifPresent(type -> types.put(name, type)));
    return types.size() == bound.size() ? Optional.of(types) : Optional.empty();
  }

  private static Map<String, BindingData> byName(
      List<Binding> bindings, String kind, ErrorReport report) {
    Map<String, BindingData> bound = new LinkedHashMap<>();
    for (Binding binding : bindings) {
      if (bound.putIfAbsent(binding.getVar(), binding.getBinding()) != null) {
        report.add(
            Code.PARAMETER_BOUND_MORE_THAN_ONCE,
            "%s '%s' is bound twice".formatted(kind, binding.getVar()));
      }
    }
    return bound;
  }

  private void checkData(BindingData data, LiteralType type, String subject, ErrorReport report) {
    if (data.hasScalar()) {
      ValueChecks.mismatch(Literals.of(data.getScalar()), type)
          .ifPresent(why -> report.add(Code.MISMATCHING_TYPES, subject + " " + why));
    } else if (data.hasCollection() && type.hasCollectionType()) {
      List<BindingData> elements = data.getCollection().getBindingsList();
      for (int i = 0; i < elements.size(); i++) {
        checkData(elements.get(i), type.getCollectionType(), subject + "[" + i + "]", report);
      }
    } else if (data.hasMap() && type.hasMapValueType()) {
      new TreeMap<>(data.getMap().getBindingsMap())
          .forEach(
              (key, value) ->
                  checkData(value, type.getMapValueType(), subject + "['" + key + "']", report));
    } else if ((data.hasCollection() || data.hasMap()) && type.hasUnionType()) {
      checkVariants(data, type, subject, report);
    } else {
      LiteralType given = typeOf(data, report).orElse(null);
      if (given != null && !Types.isAssignable(given, type)) {
        String source =
            data.hasPromise() ? " from " + Promise.of(data.getPromise()).describe() : "";
        report.add(Code.MISMATCHING_TYPES, mismatch(subject, type, given) + source);
      }
    }
  }

  private void checkVariants(
      BindingData data, LiteralType union, String subject, ErrorReport report) {
    long fitting = Types.variants(union).stream().filter(variant -> fits(data, variant)).count();
    Optional<LiteralType> given = fitting == 1 ? Optional.empty() : typeOf(data, report);
    if (given.isPresent() && fitting == 0) {
      report.add(Code.INCOMPATIBLE_BINDING_UNION_VALUE, mismatch(subject, union, given.get()));
    } else if (given.isPresent()) {
      String problem = mismatch(subject, union, given.get()) + ", which fits more than one variant";
      report.add(Code.AMBIGUOUS_BINDING_UNION_VALUE, problem);
    }
  }

  private boolean fits(BindingData data, LiteralType type) {
    var trial = new ErrorReport();
    checkData(data, type, "", trial);
    return trial.problems().isEmpty();
  }

  private static String mismatch(String subject, LiteralType wanted, LiteralType given) {
    return "%s must be %s, got %s"
        .formatted(subject, Types.describe(wanted), Types.describe(given));
  }

  private Optional<LiteralType> typeOf(BindingData data, ErrorReport report) {
    return switch (data.getValueCase()) {
      case SCALAR -> Optional.of(Literals.typeOf(Literals.of(data.getScalar())));
      case OFFLOADED_METADATA -> Optional.of(data.getOffloadedMetadata().getInferredType());
      case PROMISE -> typeOf(Promise.of(data.getPromise()), report);
      case COLLECTION ->
          commonType(data.getCollection().getBindingsList(), report).map(Types::listOf);
      case MAP ->
          commonType(new TreeMap<>(data.getMap().getBindingsMap()).values(), report)
              .map(Types::mapOf);
      case VALUE_NOT_SET -> {
        report.add(Code.VALUE_REQUIRED, "a binding has no value");
        yield Optional.empty();
      }
    };
  }

  private Optional<LiteralType> typeOf(Promise promise, ErrorReport report) {
    Map<String, LiteralType> available = outputs.get(promise.nodeId());
    if (available == null) {
      return Optional.empty();
    }
    LiteralType output = available.get(promise.output());
    if (output == null) {
      report.add(
          Code.VARIABLE_NAME_NOT_FOUND,
          promise.nodeId().equals(Ids.START_NODE)
              ? "the workflow has no input '%s'".formatted(promise.output())
              : "node '%s' has no output '%s'".formatted(promise.nodeId(), promise.output()));
      return Optional.empty();
    }
    Optional<LiteralType> type = Optional.of(output);
    for (PromiseAttribute step : promise.path()) {
      type = type.flatMap(container -> partOf(container, step));
    }
    if (type.isEmpty()) {
      report.add(
          Code.FIELD_NOT_FOUND,
          "there is no %s in %s".formatted(promise.describe(), Types.describe(output)));
    }
    return type;
  }

  private Optional<LiteralType> commonType(Collection<BindingData> elements, ErrorReport report) {
    List<LiteralType> types =
        elements.stream().flatMap(element -> typeOf(element, report).stream()).toList();
    return types.size() == elements.size()
        ? Optional.of(Types.common(types.stream()))
        : Optional.empty();
  }

  /**
   * The type of one part of a value. Any index or key passes, since those are known only at run
   * time, and so does any field of a struct that declares none.
   */
  private static Optional<LiteralType> partOf(LiteralType type, PromiseAttribute step) {
    if (type.hasCollectionType()) {
      return Optional.of(type.getCollectionType());
    }
    if (type.hasMapValueType()) {
      return Optional.of(type.getMapValueType());
    }
    if (type.hasUnionType()) {
      List<LiteralType> parts =
          Types.variants(type).stream().flatMap(variant -> partOf(variant, step).stream()).toList();
      return parts.isEmpty() ? Optional.empty() : Optional.of(Types.common(parts.stream()));
    }
    Map<String, LiteralType> fields = type.getStructure().getDataclassTypeMap();
    if (fields.isEmpty() && Types.is(type, SimpleType.STRUCT)) {
      return Optional.of(Types.simple(SimpleType.STRUCT));
    }
    return Optional.ofNullable(fields.get(step.getStringValue()));
  }
}
