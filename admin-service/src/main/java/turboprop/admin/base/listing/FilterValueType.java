package turboprop.admin.base.listing;

import com.google.protobuf.Descriptors.EnumDescriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import java.time.DateTimeException;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.regex.Pattern;

/** How the text of a filter's value becomes a parameter of the column's type. */
record FilterValueType(
    String sqlType, String expected, Function<String, ?> parser, IntFunction<Object[]> newArray) {
  static final FilterValueType TEXT =
      new FilterValueType("text", "text", text -> text, String[]::new);
  static final FilterValueType NUMBER =
      new FilterValueType("bigint", "a whole number", Long::valueOf, Long[]::new);
  static final FilterValueType TIMESTAMP =
      new FilterValueType(
          "timestamptz",
          "a time like 2025-01-31T12:00:00Z",
          FilterValueType::timestamp,
          OffsetDateTime[]::new);
  static final FilterValueType SECONDS =
      new FilterValueType(
          "float8", "seconds, or a duration like 1h30m", FilterValueType::seconds, Double[]::new);

  private static final DateTimeFormatter TIME =
      new DateTimeFormatterBuilder()
          .parseCaseInsensitive()
          .appendValue(ChronoField.YEAR, 4)
          .appendPattern("-MM-dd[['T'][ ]HH:mm[:ss]")
          .optionalStart()
          .appendFraction(ChronoField.NANO_OF_SECOND, 1, 9, true)
          .optionalEnd()
          .appendPattern("[XXX][X]]")
          .parseDefaulting(ChronoField.HOUR_OF_DAY, 0)
          .parseDefaulting(ChronoField.OFFSET_SECONDS, 0)
          .toFormatter(Locale.ROOT);
  private static final Pattern AMOUNT =
      Pattern.compile("\\G(\\d{1,18}(?:\\.\\d{1,18})?)(ns|us|µs|ms|s|m|h|$)");
  private static final Map<String, Double> UNIT_SECONDS =
      Map.of(
          "ns", 1e-9, "us", 1e-6, "µs", 1e-6, "ms", 1e-3, "s", 1.0, "", 1.0, "m", 60.0, "h",
          3600.0);

  static FilterValueType enumName(EnumDescriptor type) {
    return new FilterValueType(
        "text", oneOf(type), text -> member(type, text).getName(), String[]::new);
  }

  static FilterValueType enumNumber(EnumDescriptor type) {
    return new FilterValueType(
        "integer", oneOf(type), text -> member(type, text).getNumber(), Integer[]::new);
  }

  /** The term's value as a parameter: an array if its operator takes a list. */
  Object parameterFor(FilterTerm term) {
    if (term.operator().takesFragment()) {
      return fragment(term);
    }
    try {
      return term.operator().takesList()
          ? List.of(term.value().split(";", -1)).stream().map(parser).toArray(newArray)
          : parser.apply(term.value());
    } catch (IllegalArgumentException | DateTimeException e) {
      throw term.refusal(term.field() + " must be " + expected);
    }
  }

  private String fragment(FilterTerm term) {
    if (!sqlType.equals(TEXT.sqlType)) {
      throw term.refusal(term.field() + " is not text");
    }
    if (term.operator() == FilterOperator.NOT_LIKE
        && term.value().replace("\\\\", "").endsWith("\\")) {
      throw term.refusal("the pattern ends in the middle of an escape");
    }
    return term.value();
  }

  private static OffsetDateTime timestamp(String text) {
    return OffsetDateTime.parse(text, TIME);
  }

  private static Double seconds(String text) {
    var amounts = AMOUNT.matcher(text);
    double total = 0;
    int read = 0;
    while (amounts.find()) {
      double unit = Objects.requireNonNull(UNIT_SECONDS.get(amounts.group(2)));
      total += Double.parseDouble(amounts.group(1)) * unit;
      read = amounts.end();
    }
    if (read == 0 || read < text.length()) {
      throw new IllegalArgumentException(text);
    }
    return total;
  }

  private static EnumValueDescriptor member(EnumDescriptor type, String text) {
    return type.getValues().stream()
        .filter(v -> v.getName().equals(text) || Integer.toString(v.getNumber()).equals(text))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException(text));
  }

  private static String oneOf(EnumDescriptor type) {
    return "one of " + type.getValues().stream().map(EnumValueDescriptor::getName).toList();
  }
}
