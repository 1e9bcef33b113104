package turboprop.gateway.core.task;

import static java.util.stream.Collectors.joining;

import com.google.protobuf.Struct;
import flyteidl.core.Binary;
import flyteidl.core.Literal;
import flyteidl.core.Primitive;
import flyteidl.core.Scalar;
import java.math.BigDecimal;
import java.util.Locale;
import java.util.TreeMap;
import org.msgpack.value.ValueFactory;
import turboprop.workflow.Times;

/** Writes a value as text, for a command line or a file. */
public final class LiteralText {
  private LiteralText() {}

  /** Throws {@link IllegalArgumentException} for a value that has no text form. */
  public static String of(Literal literal) {
    return switch (literal.getValueCase()) {
      case SCALAR -> scalar(literal.getScalar());
      case COLLECTION ->
          literal.getCollection().getLiteralsList().stream()
              .map(LiteralText::of)
              .collect(joining(",", "[", "]"));
      case MAP -> throw noText("a map");
      case OFFLOADED_METADATA -> throw noText("an offloaded value");
      case VALUE_NOT_SET -> throw noText("an empty value");
    };
  }

  private static String scalar(Scalar scalar) {
    return switch (scalar.getValueCase()) {
      case PRIMITIVE -> primitive(scalar.getPrimitive());
      case BLOB -> scalar.getBlob().getUri();
      case SCHEMA -> scalar.getSchema().getUri();
      case STRUCTURED_DATASET -> scalar.getStructuredDataset().getUri();
      case UNION -> of(scalar.getUnion().getValue());
      case NONE_TYPE -> "null";
      case GENERIC -> json(scalar.getGeneric());
      case BINARY -> json(scalar.getBinary());
      case ERROR -> scalar.getError().getMessage();
      case VALUE_NOT_SET -> throw noText("an empty value");
    };
  }

  private static String primitive(Primitive value) {
    if (!Times.isValid(value.getDatetime()) || !Times.isValid(value.getDuration())) {
      throw noText("a time beyond 10,000 years");
    }
    return switch (value.getValueCase()) {
      case STRING_VALUE -> value.getStringValue();
      case BOOLEAN -> Boolean.toString(value.getBoolean());
      case INTEGER -> Long.toString(value.getInteger());
      case FLOAT_VALUE -> number(value.getFloatValue());
      case DATETIME -> Times.instant(value.getDatetime()).toString();
      case DURATION ->
          Times.duration(value.getDuration())
              .toString()
              .substring("PT".length())
              .toLowerCase(Locale.ROOT);
      case VALUE_NOT_SET -> throw noText("an empty value");
    };
  }

  private static String number(double value) {
    return Double.isFinite(value)
        ? BigDecimal.valueOf(value).stripTrailingZeros().toPlainString()
        : Double.toString(value);
  }

  private static String json(Binary binary) {
    if (!binary.getTag().equals("msgpack")) {
      throw noText("binary data");
    }
    return MsgpackJson.of(binary.getValue());
  }

  public static String json(Struct struct) {
    return new TreeMap<>(struct.getFieldsMap())
        .entrySet().stream()
            .map(field -> quoted(field.getKey()) + ":" + json(field.getValue()))
            .collect(joining(",", "{", "}"));
  }

  private static String json(com.google.protobuf.Value value) {
    return switch (value.getKindCase()) {
      case STRING_VALUE -> quoted(value.getStringValue());
      case NUMBER_VALUE -> number(value.getNumberValue());
      case BOOL_VALUE -> Boolean.toString(value.getBoolValue());
      case STRUCT_VALUE -> json(value.getStructValue());
      case LIST_VALUE ->
          value.getListValue().getValuesList().stream()
              .map(LiteralText::json)
              .collect(joining(",", "[", "]"));
      case NULL_VALUE, KIND_NOT_SET -> "null";
    };
  }

  private static String quoted(String text) {
    return ValueFactory.newString(text).toJson();
  }

  private static IllegalArgumentException noText(String what) {
    return new IllegalArgumentException(what + " has no text form");
  }
}
