package turboprop.gateway.pod.raw;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.protobuf.ByteString;
import com.google.protobuf.ListValue;
import com.google.protobuf.NullValue;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import flyteidl.core.Binary;
import flyteidl.core.Literal;
import flyteidl.core.Primitive;
import flyteidl.core.Scalar;
import flyteidl.core.SimpleType;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Locale;
import turboprop.runtime.config.ValueParsers;
import turboprop.workflow.Times;
import turboprop.workflow.types.Literals;

/** Reads a value from the text that a container wrote. */
final class SimpleValues {
  /** A level of JSON takes up to three of the levels that a protobuf message may have. */
  private static final int MAX_DEPTH = 100;

  private static final ObjectMapper JSON =
      new ObjectMapper(
          JsonFactory.builder()
              .streamReadConstraints(
                  StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).build())
              .build());

  private SimpleValues() {}

  /** Throws {@link IllegalArgumentException} for content that is not of the type. */
  static Literal parse(SimpleType type, byte[] content) {
    String text = new String(content, UTF_8).strip();
    try {
      return switch (type) {
        case STRING -> Literals.of(text);
        case INTEGER -> Literals.of(Long.parseLong(text));
        case FLOAT -> Literals.of(number(text));
        case BOOLEAN -> Literals.of(ValueParsers.bool(text));
        case DATETIME ->
            inRange(Primitive.newBuilder().setDatetime(Times.timestamp(time(text))).build());
        case DURATION ->
            inRange(Primitive.newBuilder().setDuration(Times.proto(duration(text))).build());
        case STRUCT ->
            Literals.of(Scalar.newBuilder().setGeneric(struct(JSON.readTree(text))).build());
        case BINARY ->
            Literals.of(
                Scalar.newBuilder()
                    .setBinary(Binary.newBuilder().setValue(ByteString.copyFrom(content)))
                    .build());
        case NONE -> Literals.none();
        case ERROR, UNRECOGNIZED -> throw new IllegalArgumentException("it has no text form");
      };
    } catch (IllegalArgumentException | DateTimeException | JsonProcessingException e) {
      throw new IllegalArgumentException(
          "'%.100s' is not a valid %s".formatted(text, type.name().toLowerCase(Locale.ROOT)), e);
    }
  }

  private static Literal inRange(Primitive time) {
    if (!Times.isValid(time.getDatetime()) || !Times.isValid(time.getDuration())) {
      throw new IllegalArgumentException("it is out of range");
    }
    return Literals.of(time);
  }

  private static double number(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "nan" -> Double.NaN;
      case "inf", "+inf", "infinity" -> Double.POSITIVE_INFINITY;
      case "-inf", "-infinity" -> Double.NEGATIVE_INFINITY;
      default -> new BigDecimal(text).doubleValue();
    };
  }

  /** RFC 3339, also with a blank for the T, as Python prints it. */
  private static Instant time(String text) {
    return OffsetDateTime.parse(text.replace(' ', 'T')).toInstant();
  }

  private static Duration duration(String text) {
    return text.startsWith("-")
        ? ValueParsers.duration(text.substring(1)).negated()
        : ValueParsers.duration(text);
  }

  private static Struct struct(JsonNode json) {
    if (!json.isObject()) {
      throw new IllegalArgumentException("it is not an object");
    }
    Struct.Builder struct = Struct.newBuilder();
    json.properties().forEach(field -> struct.putFields(field.getKey(), value(field.getValue())));
    return struct.build();
  }

  private static Value value(JsonNode json) {
    Value.Builder value = Value.newBuilder();
    switch (json.getNodeType()) {
      case OBJECT -> value.setStructValue(struct(json));
      case ARRAY -> {
        ListValue.Builder list = value.getListValueBuilder();
        json.forEach(element -> list.addValues(value(element)));
      }
      case STRING -> value.setStringValue(json.asText());
      case NUMBER -> value.setNumberValue(json.asDouble());
      case BOOLEAN -> value.setBoolValue(json.asBoolean());
      default -> value.setNullValue(NullValue.NULL_VALUE);
    }
    return value.build();
  }
}
