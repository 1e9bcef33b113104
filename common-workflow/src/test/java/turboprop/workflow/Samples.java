package turboprop.workflow;

import com.google.protobuf.ListValue;
import com.google.protobuf.Struct;
import com.google.protobuf.Timestamp;
import com.google.protobuf.Value;
import flyteidl.core.Alias;
import flyteidl.core.Binding;
import flyteidl.core.BindingData;
import flyteidl.core.BindingDataCollection;
import flyteidl.core.BlobType;
import flyteidl.core.BlobType.BlobDimensionality;
import flyteidl.core.BooleanExpression;
import flyteidl.core.ComparisonExpression;
import flyteidl.core.ComparisonExpression.Operator;
import flyteidl.core.Container;
import flyteidl.core.EnumType;
import flyteidl.core.Identifier;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.LiteralOffloadedMetadata;
import flyteidl.core.LiteralType;
import flyteidl.core.Operand;
import flyteidl.core.OutputReference;
import flyteidl.core.Primitive;
import flyteidl.core.PromiseAttribute;
import flyteidl.core.ResourceType;
import flyteidl.core.SimpleType;
import flyteidl.core.TaskMetadata;
import flyteidl.core.TaskTemplate;
import flyteidl.core.TypedInterface;
import flyteidl.core.Variable;
import flyteidl.core.VariableMap;
import java.util.List;
import java.util.Map;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

/** Short ways to write types, values and graphs. */
public final class Samples {
  public static final LiteralType INT = Types.simple(SimpleType.INTEGER);
  public static final LiteralType FLOAT = Types.simple(SimpleType.FLOAT);
  public static final LiteralType STRING = Types.simple(SimpleType.STRING);
  public static final LiteralType BOOL = Types.simple(SimpleType.BOOLEAN);
  public static final LiteralType NONE = Types.simple(SimpleType.NONE);
  public static final LiteralType STRUCT = Types.simple(SimpleType.STRUCT);
  public static final LiteralType COLOR =
      LiteralType.newBuilder()
          .setEnumType(EnumType.newBuilder().addValues("red").addValues("green"))
          .build();

  private Samples() {}

  public static LiteralType tagged(LiteralType type, String tag) {
    return type.toBuilder().setStructure(type.getStructure().toBuilder().setTag(tag)).build();
  }

  public static LiteralType optional(LiteralType type) {
    return Types.unionOf(type, NONE);
  }

  public static LiteralType blob(BlobDimensionality dimensionality, String format) {
    return LiteralType.newBuilder()
        .setBlob(BlobType.newBuilder().setDimensionality(dimensionality).setFormat(format))
        .build();
  }

  public static Literal list(Literal... elements) {
    return Literals.list(List.of(elements));
  }

  public static Literal offloaded(String uri, LiteralType type) {
    return Literal.newBuilder()
        .setOffloadedMetadata(
            LiteralOffloadedMetadata.newBuilder().setUri(uri).setInferredType(type))
        .build();
  }

  public static Literal datetime(long seconds, int nanos) {
    return Literals.of(
        Primitive.newBuilder()
            .setDatetime(Timestamp.newBuilder().setSeconds(seconds).setNanos(nanos))
            .build());
  }

  public static LiteralMap literals(Map<String, Literal> values) {
    return LiteralMap.newBuilder().putAllLiterals(values).build();
  }

  public static VariableMap variables(Map<String, LiteralType> types) {
    VariableMap.Builder variables = VariableMap.newBuilder();
    types.forEach(
        (name, type) -> variables.putVariables(name, Variable.newBuilder().setType(type).build()));
    return variables.build();
  }

  /** A JSON object from alternating names and values: strings, numbers, lists and objects. */
  public static Struct json(Object... namesAndValues) {
    Struct.Builder object = Struct.newBuilder();
    for (int i = 0; i < namesAndValues.length; i += 2) {
      object.putFields((String) namesAndValues[i], jsonValue(namesAndValues[i + 1]));
    }
    return object.build();
  }

  private static Value jsonValue(Object value) {
    if (value instanceof Struct object) {
      return Value.newBuilder().setStructValue(object).build();
    }
    if (value instanceof List<?> list) {
      return Value.newBuilder()
          .setListValue(
              ListValue.newBuilder().addAllValues(list.stream().map(Samples::jsonValue).toList()))
          .build();
    }
    if (value instanceof Number number) {
      return Value.newBuilder().setNumberValue(number.doubleValue()).build();
    }
    return Value.newBuilder().setStringValue((String) value).build();
  }

  public static Identifier id(ResourceType type, String name) {
    return Identifier.newBuilder()
        .setResourceType(type)
        .setProject("p")
        .setDomain("d")
        .setName(name)
        .setVersion("v")
        .build();
  }

  public static TypedInterface signature(
      Map<String, LiteralType> inputs, Map<String, LiteralType> outputs) {
    return TypedInterface.newBuilder()
        .setInputs(variables(inputs))
        .setOutputs(variables(outputs))
        .build();
  }

  public static TaskTemplate task(
      String name, Map<String, LiteralType> inputs, Map<String, LiteralType> outputs) {
    return TaskTemplate.newBuilder()
        .setId(id(ResourceType.TASK, name))
        .setType("python-task")
        .setMetadata(TaskMetadata.getDefaultInstance())
        .setInterface(signature(inputs, outputs))
        .setContainer(Container.newBuilder().setImage("image").addArgs("run"))
        .build();
  }

  /** Each step of the path is a string or an integer. */
  public static BindingData promise(String nodeId, String output, Object... path) {
    OutputReference.Builder reference =
        OutputReference.newBuilder().setNodeId(nodeId).setVar(output);
    for (Object step : path) {
      reference.addAttrPath(
          step instanceof Integer index
              ? PromiseAttribute.newBuilder().setIntValue(index)
              : PromiseAttribute.newBuilder().setStringValue((String) step));
    }
    return BindingData.newBuilder().setPromise(reference).build();
  }

  public static BindingData constant(Literal value) {
    return BindingData.newBuilder().setScalar(value.getScalar()).build();
  }

  public static BindingData collection(BindingData... elements) {
    return BindingData.newBuilder()
        .setCollection(BindingDataCollection.newBuilder().addAllBindings(List.of(elements)))
        .build();
  }

  public static Binding bind(String name, BindingData data) {
    return Binding.newBuilder().setVar(name).setBinding(data).build();
  }

  public static Alias alias(String output, String alias) {
    return Alias.newBuilder().setVar(output).setAlias(alias).build();
  }

  public static BooleanExpression compare(String input, Operator operator, Literal value) {
    return BooleanExpression.newBuilder()
        .setComparison(
            ComparisonExpression.newBuilder()
                .setLeftValue(Operand.newBuilder().setVar(input))
                .setOperator(operator)
                .setRightValue(Operand.newBuilder().setScalar(value.getScalar())))
        .build();
  }
}
