package turboprop.workflow.compiler;

import java.math.BigDecimal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import turboprop.workflow.Text;

/** An exact number of cores, bytes or devices in Kubernetes' notation, such as {@code 500m}. */
public record Quantity(String text, BigDecimal amount) implements Comparable<Quantity> {
  private static final Pattern SYNTAX =
      Pattern.compile(
          "\\+?(?<number>\\d{1,30}(?:\\.\\d{0,30})?|\\.\\d{1,30})"
              + "(?:(?<binary>[KMGTPE])i|(?<decimal>[numkMGTPE])|[eE](?<exponent>[+-]?\\d{1,2}))?");
  private static final String BINARY_PREFIXES = " KMGTPE";
  private static final String DECIMAL_PREFIXES = "num kMGTPE";

  public Quantity {
    amount = amount.stripTrailingZeros();
  }

  /** Throws {@link IllegalArgumentException} if the text is not a quantity, or is negative. */
  public static Quantity parse(String text) {
    Matcher parts = SYNTAX.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "'%s' is not a quantity such as 2, 500m or 1.5Gi".formatted(Text.shorten(text, 80)));
    }
    var amount = new BigDecimal(parts.group("number"));
    if (parts.group("binary") != null) {
      amount =
          amount.multiply(
              BigDecimal.valueOf(1024).pow(BINARY_PREFIXES.indexOf(parts.group("binary"))));
    } else if (parts.group("decimal") != null) {
      int thousands =
          DECIMAL_PREFIXES.indexOf(parts.group("decimal")) - DECIMAL_PREFIXES.indexOf(' ');
      amount = amount.scaleByPowerOfTen(3 * thousands);
    } else if (parts.group("exponent") != null) {
      amount = amount.scaleByPowerOfTen(Integer.parseInt(parts.group("exponent")));
    }
    return new Quantity(text, amount);
  }

  public boolean isWhole() {
    return amount.scale() <= 0;
  }

  public boolean exceeds(Quantity other) {
    return compareTo(other) > 0;
  }

  @Override
  public int compareTo(Quantity other) {
    return amount.compareTo(other.amount);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Quantity quantity && compareTo(quantity) == 0;
  }

  @Override
  public int hashCode() {
    return amount.hashCode();
  }

  /** As it was written. */
  @Override
  public String toString() {
    return text;
  }
}
