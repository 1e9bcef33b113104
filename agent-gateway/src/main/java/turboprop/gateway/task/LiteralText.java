package turboprop.gateway.task;

import static java.util.stream.Collectors.joining;

import com.google.protobuf.Struct;
import flyteidl.core.Binary;
import flyteidl.core.Literal;
import flyteidl.core.Primitive;
import flyteidl.core.Scalar;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.TreeMap;
import org.msgpack.core.MessagePack;
import org.msgpack.core.MessagePackException;
import org.msgpack.core.MessageUnpacker;
import org.msgpack.value.ValueFactory;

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
    return switch (value.getValueCase()) {
      case STRING_VALUE -> value.getStringValue();
      case BOOLEAN -> Boolean.toString(value.getBoolean());
      case INTEGER -> Long.toString(value.getInteger());
      case FLOAT_VALUE -> number(value.getFloatValue());
      case DATETIME ->
          Instant.ofEpochSecond(value.getDatetime().getSeconds(), value.getDatetime().getNanos())
              .toString();
      case DURATION ->
          Duration.ofSeconds(value.getDuration().getSeconds(), value.getDuration().getNanos())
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
    try (MessageUnpacker unpacker = MessagePack.newDefaultUnpacker(binary.getValue().newInput())) {
      return unpacker.unpackValue().toJson();
    } catch (IOException | MessagePackException e) {
      throw new IllegalArgumentException("it is not valid MessagePack", e);
    }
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
