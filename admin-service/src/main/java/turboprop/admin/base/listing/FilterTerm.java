package turboprop.admin.base.listing;

import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import turboprop.admin.base.error.InvalidRequest;

/** One {@code operator(field,value)} of a filter. */
record FilterTerm(FilterOperator operator, String field, String value) {
  private static final int MAX_FILTER_LENGTH = 65_536;
  private static final int MAX_TERMS = 64;

  // The language has no quoting, so a plus joins terms only where a term can end and one begins.
  private static final Pattern JOINT = Pattern.compile("(?<=\\))\\+(?=\\w{1,32}\\()");
  private static final Pattern SHAPE =
      Pattern.compile("(\\w+)\\(([\\w.]+), ?(.*)\\)", Pattern.DOTALL);

  static List<FilterTerm> parseAll(String filters) {
    if (filters.isEmpty()) {
      return List.of();
    }
    if (filters.length() > MAX_FILTER_LENGTH) {
      throw new InvalidRequest("A filter may have at most " + MAX_FILTER_LENGTH + " characters");
    }
    if (filters.indexOf('\0') >= 0) {
      throw new InvalidRequest("A filter may not hold a NUL character");
    }
    String[] terms = JOINT.split(filters);
    if (terms.length > MAX_TERMS) {
      throw new InvalidRequest("A filter may have at most " + MAX_TERMS + " terms");
    }
    return Arrays.stream(terms).map(FilterTerm::parse).toList();
  }

  private static FilterTerm parse(String text) {
    var parts = SHAPE.matcher(text);
    if (!parts.matches()) {
      throw new InvalidRequest(
          "Cannot filter by '%s': expected operator(field,value), joined by +".formatted(text));
    }
    var operator =
        Arrays.stream(FilterOperator.values())
            .filter(known -> known.toString().equals(parts.group(1)))
            .findFirst()
            .orElseThrow(
                () ->
                    new InvalidRequest(
                        "Cannot filter by '%s': the operators are %s"
                            .formatted(text, Arrays.toString(FilterOperator.values()))));
    return new FilterTerm(operator, parts.group(2), parts.group(3));
  }

  /** What precedes the field's dot, or nothing. */
  String prefix() {
    return field.substring(0, Math.max(0, field.indexOf('.')));
  }

  String name() {
    return field.substring(field.indexOf('.') + 1);
  }

  InvalidRequest refusal(String reason) {
    return new InvalidRequest(
        "Cannot filter by '%s(%s,%s)': %s".formatted(operator, field, value, reason));
  }
}
