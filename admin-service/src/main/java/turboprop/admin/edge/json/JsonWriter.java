package turboprop.admin.edge.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.google.protobuf.Any;
import com.google.protobuf.BoolValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Duration;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.ListValue;
import com.google.protobuf.Message;
import com.google.protobuf.Struct;
import com.google.protobuf.Timestamp;
import com.google.protobuf.TypeRegistry;
import com.google.protobuf.Value;
import com.google.rpc.Status;
import flyteidl.service.AdminProto;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import turboprop.workflow.Protos;
import turboprop.workflow.Times;

/**
 * Writes a message on one line, with every field that is not part of a oneof. An unset message is
 * null. No stored value makes it fail.
 */
public final class JsonWriter {
  public enum Names {
    SNAKE_CASE,
    CAMEL_CASE
  }

  private static final JsonFactory JSON =
      JsonFactory.builder()
          .streamWriteConstraints(
              StreamWriteConstraints.builder().maxNestingDepth(4 * Protos.MAX_DEPTH).build())
          .build();
  private static final TypeRegistry DETAILS =
      TypeRegistry.newBuilder()
          .add(
              AdminProto.getDescriptor().getDependencies().stream()
                  .flatMap(file -> file.getMessageTypes().stream())
                  .toList())
          .build();
  private static final double LARGEST_EXACT_INTEGER = 0x1p53;

  private final JsonGenerator out;
  private final Names names;
  private final boolean unpacksAny;

  private JsonWriter(JsonGenerator out, Names names, boolean unpacksAny) {
    this.out = out;
    this.names = names;
    this.unpacksAny = unpacksAny;
  }

  /** An {@code Any} is written as base64, except among the details of an error's status. */
  public static byte[] write(Message message, Names names) {
    var bytes = new ByteArrayOutputStream(512);
    try (JsonGenerator out = JSON.createGenerator(bytes)) {
      new JsonWriter(out, names, message instanceof Status).message(message);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  private void message(Message message) throws IOException {
    if (message instanceof Timestamp time) {
      out.writeString(Times.isValid(time) ? Times.instant(time).toString() : null);
    } else if (message instanceof Duration duration) {
      out.writeString(seconds(duration));
    } else if (message instanceof BoolValue bool) {
      out.writeBoolean(bool.getValue());
    } else if (message instanceof Struct struct) {
      struct(struct);
    } else if (message instanceof Any any) {
      out.writeStartObject();
      out.writeStringField("@type", any.getTypeUrl());
      Descriptor type = unpacksAny ? DETAILS.getDescriptorForTypeUrl(any.getTypeUrl()) : null;
      if (type == null) {
        out.writeBinaryField("value", any.getValue().toByteArray());
      } else {
        fields(DynamicMessage.parseFrom(type, any.getValue()));
      }
      out.writeEndObject();
    } else {
      out.writeStartObject();
      fields(message);
      out.writeEndObject();
    }
  }

  private void fields(Message message) throws IOException {
    for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
      boolean unset = field.hasPresence() && !message.hasField(field);
      if (unset && field.getContainingOneof() != null) {
        continue;
      }
      out.writeFieldName(names == Names.SNAKE_CASE ? field.getName() : field.getJsonName());
      if (unset) {
        out.writeNull();
      } else if (field.isMapField()) {
        map(field, (List<?>) message.getField(field));
      } else if (field.isRepeated()) {
        list(field, (List<?>) message.getField(field));
      } else {
        value(field, message.getField(field));
      }
    }
  }

  private void map(FieldDescriptor field, List<?> entries) throws IOException {
    FieldDescriptor key = field.getMessageType().findFieldByNumber(1);
    FieldDescriptor value = field.getMessageType().findFieldByNumber(2);
    out.writeStartObject();
    for (Object entry : entries) {
      out.writeFieldName(((Message) entry).getField(key).toString());
      value(value, ((Message) entry).getField(value));
    }
    out.writeEndObject();
  }

  private void list(FieldDescriptor field, List<?> items) throws IOException {
    out.writeStartArray();
    for (Object item : items) {
      value(field, item);
    }
    out.writeEndArray();
  }

  private void value(FieldDescriptor field, Object value) throws IOException {
    switch (field.getType()) {
      case STRING -> out.writeString((String) value);
      case BOOL -> out.writeBoolean((Boolean) value);
      case BYTES -> out.writeBinary(((ByteString) value).toByteArray());
      case ENUM -> choice((EnumValueDescriptor) value);
      case INT32, SINT32, SFIXED32 -> out.writeNumber((int) value);
      case UINT32, FIXED32 -> out.writeNumber(Integer.toUnsignedLong((Integer) value));
      case INT64, SINT64, SFIXED64 -> out.writeString(value.toString());
      case UINT64, FIXED64 -> out.writeString(Long.toUnsignedString((Long) value));
      case FLOAT -> out.writeNumber((float) value);
      case DOUBLE -> real((Double) value);
      case MESSAGE, GROUP -> message((Message) value);
    }
  }

  private void choice(EnumValueDescriptor value) throws IOException {
    if (value.getType().findValueByNumber(value.getNumber()) == null) {
      out.writeNumber(value.getNumber());
    } else {
      out.writeString(value.getName());
    }
  }

  /** Writes a whole number without a fraction, since a Struct holds integers as doubles. */
  private void real(double number) throws IOException {
    if (number != 0 && Math.abs(number) <= LARGEST_EXACT_INTEGER && number == Math.rint(number)) {
      out.writeNumber((long) number);
    } else if (Double.doubleToRawLongBits(number) == 0) {
      out.writeNumber(0);
    } else {
      out.writeNumber(number);
    }
  }

  private void struct(Struct struct) throws IOException {
    out.writeStartObject();
    for (Map.Entry<String, Value> entry : struct.getFieldsMap().entrySet()) {
      out.writeFieldName(entry.getKey());
      untyped(entry.getValue());
    }
    out.writeEndObject();
  }

  private void untyped(Value value) throws IOException {
    switch (value.getKindCase()) {
      case NUMBER_VALUE -> real(value.getNumberValue());
      case STRING_VALUE -> out.writeString(value.getStringValue());
      case BOOL_VALUE -> out.writeBoolean(value.getBoolValue());
      case STRUCT_VALUE -> struct(value.getStructValue());
      case LIST_VALUE -> untyped(value.getListValue());
      case NULL_VALUE, KIND_NOT_SET -> out.writeNull();
    }
  }

  private void untyped(ListValue list) throws IOException {
    out.writeStartArray();
    for (Value item : list.getValuesList()) {
      untyped(item);
    }
    out.writeEndArray();
  }

  /** A duration in seconds, with 0, 3, 6 or 9 decimals. */
  private static String seconds(Duration duration) {
    BigDecimal exact =
        BigDecimal.valueOf(duration.getSeconds()).add(BigDecimal.valueOf(duration.getNanos(), 9));
    int decimals = Math.max(0, exact.stripTrailingZeros().scale());
    return exact.setScale((decimals + 2) / 3 * 3).toPlainString() + "s";
  }
}
