package turboprop.admin.edge.json;

import com.google.protobuf.BoolValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.EnumDescriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Duration;
import com.google.protobuf.Timestamp;
import com.google.protobuf.util.Durations;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.text.ParseException;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Base64;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import turboprop.workflow.Text;
import turboprop.workflow.Times;

/** Parses the values that are one piece of text, in a JSON document, a path or a query. */
public final class ScalarParser {
  private static final Set<String> TEXT_MESSAGES =
      Set.of("google.protobuf.Timestamp", "google.protobuf.Duration", "google.protobuf.BoolValue");
  private static final Set<String> NOT_FINITE = Set.of("NaN", "Infinity", "-Infinity");
  private static final Pattern NUMBER =
      Pattern.compile("-?[0-9]{1,400}(\\.[0-9]{1,400})?([eE][-+]?[0-9]{1,3})?");
  private static final Pattern SECONDS = Pattern.compile("-?[0-9]{1,12}(\\.[0-9]{1,9})?s");

  private ScalarParser() {}

  public static boolean isScalar(FieldDescriptor field) {
    return field.getJavaType() != FieldDescriptor.JavaType.MESSAGE
        || TEXT_MESSAGES.contains(field.getMessageType().getFullName());
  }

  /** Throws an {@link IllegalArgumentException} whose message starts with "must be". */
  public static Object parse(FieldDescriptor field, String text) {
    return switch (field.getType()) {
      case STRING -> string(text);
      case BOOL -> bool(text);
      case BYTES -> bytes(text);
      case ENUM -> choice(field.getEnumType(), text);
      case INT32, SINT32, SFIXED32 -> (Object) signed(text, 32).intValue();
      case UINT32, FIXED32 -> (Object) unsigned(text, 32).intValue();
      case INT64, SINT64, SFIXED64 -> (Object) signed(text, 64).longValue();
      case UINT64, FIXED64 -> (Object) unsigned(text, 64).longValue();
      case FLOAT -> (Object) (float) real(text, Float.MAX_VALUE);
      case DOUBLE -> (Object) real(text, Double.MAX_VALUE);
      case MESSAGE, GROUP ->
          switch (field.getMessageType().getName()) {
            case "Timestamp" -> timestamp(text);
            case "Duration" -> duration(text);
            default -> BoolValue.of(bool(text));
          };
    };
  }

  private static String string(String text) {
    if (text.codePoints().anyMatch(c -> Character.getType(c) == Character.SURROGATE)) {
      throw new IllegalArgumentException("must be Unicode text, but has half a surrogate pair");
    }
    return text;
  }

  private static boolean bool(String text) {
    if (!text.equals("true") && !text.equals("false")) {
      throw mustBe("true or false", text);
    }
    return text.equals("true");
  }

  private static ByteString bytes(String text) {
    try {
      return ByteString.copyFrom(
          Base64.getDecoder().decode(text.replace('-', '+').replace('_', '/')));
    } catch (IllegalArgumentException e) {
      throw mustBe("base64", text);
    }
  }

  private static EnumValueDescriptor choice(EnumDescriptor type, String text) {
    EnumValueDescriptor value = type.findValueByName(text);
    if (value == null && text.matches("[0-9]{1,9}")) {
      value = type.findValueByNumber(Integer.parseInt(text));
    }
    if (value == null) {
      throw mustBe(
          type.getValues().stream()
              .map(EnumValueDescriptor::getName)
              .collect(Collectors.joining(", ", "one of ", "")),
          text);
    }
    return value;
  }

  private static BigInteger signed(String text, int bits) {
    BigInteger value = whole(text);
    if (value.bitLength() >= bits) {
      throw mustBe("an integer of " + bits + " bits", text);
    }
    return value;
  }

  private static BigInteger unsigned(String text, int bits) {
    BigInteger value = whole(text);
    if (value.signum() < 0 || value.bitLength() > bits) {
      throw mustBe("an unsigned integer of " + bits + " bits", text);
    }
    return value;
  }

  private static BigInteger whole(String text) {
    if (!NUMBER.matcher(text).matches() || new BigDecimal(text).stripTrailingZeros().scale() > 0) {
      throw mustBe("an integer", text);
    }
    return new BigDecimal(text).toBigInteger();
  }

  private static double real(String text, double largest) {
    if (NOT_FINITE.contains(text)) {
      return Double.parseDouble(text);
    }
    // The margin admits 3.4028235e38, the usual spelling of the largest float, which is rounded up.
    if (!NUMBER.matcher(text).matches()
        || Math.abs(Double.parseDouble(text)) / largest > 1.00000002) {
      throw mustBe("a number up to " + largest, text);
    }
    return Double.parseDouble(text);
  }

  private static Timestamp timestamp(String text) {
    String wanted = "a time like 2030-01-31T12:00:00Z";
    try {
      Timestamp time = Times.timestamp(OffsetDateTime.parse(text).toInstant());
      if (!Times.isValid(time)) {
        throw mustBe(wanted, text);
      }
      return time;
    } catch (DateTimeParseException e) {
      throw mustBe(wanted, text);
    }
  }

  private static Duration duration(String text) {
    String wanted = "seconds like 1.5s, up to 10,000 years";
    if (!SECONDS.matcher(text).matches()) {
      throw mustBe(wanted, text);
    }
    try {
      return Durations.parse(text);
    } catch (ParseException e) {
      throw mustBe(wanted, text);
    }
  }

  private static IllegalArgumentException mustBe(String wanted, String text) {
    return new IllegalArgumentException(
        "must be %s, got '%s'".formatted(wanted, Text.shorten(text, 80)));
  }
}
