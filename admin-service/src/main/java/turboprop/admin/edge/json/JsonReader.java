package turboprop.admin.edge.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.google.protobuf.Any;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.OneofDescriptor;
import com.google.protobuf.Message;
import com.google.protobuf.NullValue;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import java.io.IOException;
import java.util.Optional;
import turboprop.admin.base.api.MessageParser;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.ResourceExhausted;
import turboprop.runtime.config.HeapLimits;
import turboprop.workflow.Text;

/**
 * Reads a request in one pass. It counts depth in messages, as the binary parser does, so both take
 * the same requests. A refusal gives the place as a JSON pointer.
 */
public final class JsonReader {
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
          .build();
  private static final FieldDescriptor STRUCT_FIELDS =
      Struct.getDescriptor().findFieldByNumber(Struct.FIELDS_FIELD_NUMBER);

  private final JsonParser in;
  private long parts;

  private JsonReader(JsonParser in) {
    this.in = in;
  }

  /** An empty text sets nothing. Throws {@link InvalidRequest}. */
  public static void merge(byte[] json, Message.Builder target) {
    String action = "Cannot read the " + target.getDescriptorForType().getName();
    try (JsonParser in = JSON.createParser(json)) {
      try {
        new JsonReader(in).document(target);
      } catch (IllegalArgumentException e) {
        String place = Text.shorten(in.getParsingContext().pathAsPointer().toString(), 300);
        throw new InvalidRequest(
            "%s: %s %s".formatted(action, place.isEmpty() ? "the body" : place, e.getMessage()));
      } catch (JsonProcessingException e) {
        JsonLocation at = in.currentLocation();
        throw new InvalidRequest(
            "%s: the body is not JSON at line %d, column %d: %s"
                .formatted(action, at.getLineNr(), at.getColumnNr(), reason(e)));
      }
    } catch (IOException e) {
      throw new InvalidRequest(action + ": the body is not UTF-8");
    }
  }

  /** Finds a field by its snake_case or camelCase name. */
  public static Optional<FieldDescriptor> field(Descriptor type, String name) {
    return Optional.ofNullable(type.findFieldByName(name))
        .or(() -> type.getFields().stream().filter(f -> f.getJsonName().equals(name)).findFirst());
  }

  /** Jackson's message, without its advice about the parser's settings. */
  private static String reason(JsonProcessingException e) {
    return String.valueOf(e.getOriginalMessage())
        .split(" \\((start marker|for \\w+ start)|: enable", 2)[0];
  }

  private void document(Message.Builder target) throws IOException {
    if (in.nextToken() != null) {
      message(target, 0);
      require(in.nextToken() == null, "goes on after its end");
    }
  }

  private void message(Message.Builder target, int depth) throws IOException {
    enter(depth);
    if (target instanceof Value.Builder value) {
      untyped(value, depth);
      return;
    }
    if (target instanceof Struct.Builder) {
      map(target, STRUCT_FIELDS, depth);
      return;
    }
    require(in.currentToken() == JsonToken.START_OBJECT, "must be an object");
    while (in.nextToken() == JsonToken.FIELD_NAME) {
      String name = in.currentName();
      FieldDescriptor field =
          named(target, target instanceof Any.Builder && name.equals("@type") ? "type_url" : name);
      if (in.nextToken() != JsonToken.VALUE_NULL) {
        set(target, field, depth);
      }
    }
  }

  private static FieldDescriptor named(Message.Builder target, String name) {
    Descriptor type = target.getDescriptorForType();
    return field(type, name)
        .orElseThrow(() -> new IllegalArgumentException("is not a field of " + type.getFullName()));
  }

  private void set(Message.Builder target, FieldDescriptor field, int depth) throws IOException {
    OneofDescriptor oneof = field.getRealContainingOneof();
    if (oneof != null && target.hasOneof(oneof)) {
      throw new IllegalArgumentException(
          "cannot be set together with " + target.getOneofFieldDescriptor(oneof).getName());
    }
    if (field.isMapField()) {
      map(target, field, depth);
    } else if (field.isRepeated()) {
      require(in.currentToken() == JsonToken.START_ARRAY, "must be an array");
      while (in.nextToken() != JsonToken.END_ARRAY) {
        target.addRepeatedField(field, value(target, field, depth));
      }
    } else {
      target.setField(field, value(target, field, depth));
    }
  }

  private void map(Message.Builder target, FieldDescriptor field, int depth) throws IOException {
    require(in.currentToken() == JsonToken.START_OBJECT, "must be an object");
    FieldDescriptor key = field.getMessageType().findFieldByNumber(1);
    FieldDescriptor value = field.getMessageType().findFieldByNumber(2);
    while (in.nextToken() == JsonToken.FIELD_NAME) {
      enter(depth + 1);
      Message.Builder entry = target.newBuilderForField(field);
      entry.setField(key, ScalarParser.parse(key, in.currentName()));
      in.nextToken();
      target.addRepeatedField(field, entry.setField(value, value(entry, value, depth + 1)).build());
    }
  }

  private Object value(Message.Builder owner, FieldDescriptor field, int depth) throws IOException {
    if (!ScalarParser.isScalar(field)) {
      Message.Builder inner = owner.newBuilderForField(field);
      message(inner, depth + 1);
      return inner.build();
    }
    if (field.isRepeated()) {
      countPart();
    }
    JsonToken token = in.currentToken();
    switch (field.getJavaType()) {
      case STRING, BYTE_STRING -> require(token == JsonToken.VALUE_STRING, "must be a string");
      case MESSAGE -> enter(depth + 1);
      default -> {}
    }
    return ScalarParser.parse(field, in.getText());
  }

  private void untyped(Value.Builder value, int depth) throws IOException {
    switch (in.currentToken()) {
      case START_OBJECT -> message(value.getStructValueBuilder(), depth + 1);
      case START_ARRAY -> {
        enter(depth + 1);
        var list = value.getListValueBuilder();
        while (in.nextToken() != JsonToken.END_ARRAY) {
          Value.Builder item = Value.newBuilder();
          message(item, depth + 2);
          list.addValues(item);
        }
      }
      case VALUE_NULL -> value.setNullValue(NullValue.NULL_VALUE);
      case VALUE_TRUE, VALUE_FALSE -> value.setBoolValue(in.getBooleanValue());
      case VALUE_STRING -> set(value, named(value, "string_value"), depth);
      default -> set(value, named(value, "number_value"), depth);
    }
  }

  private void countPart() {
    if (++parts > HeapLimits.PARTS) {
      throw new ResourceExhausted(
          "Cannot read the request: it has over %d parts, which is all that admin's heap allows"
              .formatted(HeapLimits.PARTS));
    }
  }

  private void enter(int depth) {
    countPart();
    if (depth > MessageParser.MAX_REQUEST_DEPTH) {
      throw new IllegalArgumentException(
          "nests more than %d messages deep".formatted(MessageParser.MAX_REQUEST_DEPTH));
    }
  }

  private static void require(boolean condition, String problem) {
    if (!condition) {
      throw new IllegalArgumentException(problem);
    }
  }
}
