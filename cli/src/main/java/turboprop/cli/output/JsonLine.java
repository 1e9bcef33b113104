package turboprop.cli.output;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Value;
import com.google.protobuf.util.JsonFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Messages as one line of JSON, with the field names of their definitions. */
public final class JsonLine {
  private static final JsonFormat.Printer PRINTER =
      JsonFormat.printer()
          .preservingProtoFieldNames()
          .alwaysPrintFieldsWithNoPresence()
          .omittingInsignificantWhitespace();

  /** JSON does not escape these control characters, and some terminals act on them. */
  private static final Pattern UPPER_CONTROLS = Pattern.compile("[\\x7f-\\x9f]");

  private JsonLine() {}

  public static String of(Message message) {
    String json;
    try {
      json = print(message);
    } catch (IllegalArgumentException notFinite) {
      json = print(finite(message));
    }
    return UPPER_CONTROLS
        .matcher(json)
        .replaceAll(
            found -> Matcher.quoteReplacement("\\u%04x".formatted((int) found.group().charAt(0))));
  }

  private static String print(Message message) {
    try {
      return PRINTER.print(message);
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException("Cannot write JSON: " + e.getMessage(), e);
    }
  }

  /** JSON has no number for a NaN or an infinity in a task's dict, so those become strings. */
  private static Message finite(Message message) {
    if (message instanceof Value value && !Double.isFinite(value.getNumberValue())) {
      return Value.newBuilder().setStringValue(Double.toString(value.getNumberValue())).build();
    }
    Message.Builder copy = message.toBuilder();
    message.getAllFields().forEach((field, value) -> copy.setField(field, finiteField(value)));
    return copy.build();
  }

  private static Object finiteField(Object value) {
    if (value instanceof List<?> items) {
      return items.stream().map(JsonLine::finiteField).toList();
    }
    return value instanceof Message message ? finite(message) : value;
  }
}
