package turboprop.workflow.types;

import flyteidl.core.Literal;
import flyteidl.core.LiteralCollection;
import flyteidl.core.LiteralMap;
import flyteidl.core.LiteralType;
import flyteidl.core.Primitive;
import flyteidl.core.Scalar;
import flyteidl.core.SimpleType;
import flyteidl.core.Union;
import flyteidl.core.VariableMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import turboprop.workflow.Text;
import turboprop.workflow.Times;

/**
 * Checks values against declared types. It walks the value, where comparing its inferred type would
 * let {@code [None]} pass for any list and any string for an enum.
 */
public final class ValueChecks {
  private static final int MAX_QUOTED_CHARS = 80;

  /** What a user supplies must fit in every detail. */
  private static final ValueChecks SUPPLIED = new ValueChecks(true);

  /**
   * A task's output need only be the right kind of value. SDKs and agents label formats, columns
   * and variants differently, so those are left to the task that reads the value.
   */
  private static final ValueChecks PRODUCED = new ValueChecks(false);

  private final boolean exact;

  private ValueChecks(boolean exact) {
    this.exact = exact;
  }

  /** Why the value does not fit, worded to follow its name: "must be integer, got string". */
  public static Optional<String> mismatch(Literal value, LiteralType type) {
    return SUPPLIED.explain(value, type);
  }

  /** What is missing from, or wrong with, a task's outputs. Undeclared outputs do no harm. */
  public static List<String> checkOutputs(LiteralMap outputs, VariableMap declared) {
    List<String> problems = new ArrayList<>();
    new TreeMap<>(declared.getVariablesMap())
        .forEach(
            (name, variable) -> {
              LiteralType type = variable.getType();
              if (outputs.containsLiterals(name)) {
                PRODUCED
                    .explain(outputs.getLiteralsOrThrow(name), type)
                    .ifPresent(why -> problems.add("output '%s' %s".formatted(name, why)));
              } else if (!Types.isOptional(type)) {
                problems.add("output '%s' (%s) is missing".formatted(name, Types.describe(type)));
              }
            });
    return problems;
  }

  /** The first part of a value that does not fit. The detail is empty if only its type is wrong. */
  private record Mismatch(String path, String detail) {
    static final Optional<Mismatch> WRONG_TYPE = because("");

    static Optional<Mismatch> because(String detail) {
      return Optional.of(new Mismatch("", detail));
    }

    Mismatch under(String step, Literal element) {
      return new Mismatch(
          step + path,
          detail.isEmpty() ? "is " + Types.describe(Literals.typeOf(element)) : detail);
    }

    String remark() {
      return detail.isEmpty()
          ? ""
          : " (%s %s)".formatted(path.isEmpty() ? "the value" : path, detail);
    }
  }

  private Optional<String> explain(Literal value, LiteralType type) {
    return check(value, type)
        .map(
            misfit ->
                "must be %s, got %s%s"
                    .formatted(
                        Types.describe(type),
                        Types.describe(Literals.typeOf(value)),
                        misfit.remark()));
  }

  private Optional<Mismatch> check(Literal value, LiteralType type) {
    if (value.hasOffloadedMetadata()) {
      return require(!exact || Types.isAssignable(Literals.typeOf(value), type));
    }
    if (value.getScalar().hasUnion()) {
      return checkLabelled(value.getScalar().getUnion(), type);
    }
    return switch (type.getTypeCase()) {
      case UNION_TYPE -> checkBare(value, Types.variants(type));
      case COLLECTION_TYPE ->
          value.hasCollection()
              ? checkElements(value.getCollection(), type.getCollectionType())
              : Mismatch.WRONG_TYPE;
      case MAP_VALUE_TYPE ->
          value.hasMap()
              ? checkEntries(value.getMap(), type.getMapValueType())
              : Mismatch.WRONG_TYPE;
      default -> value.hasScalar() ? checkScalar(value, type) : Mismatch.WRONG_TYPE;
    };
  }

  private Optional<Mismatch> checkLabelled(Union union, LiteralType type) {
    if (!exact) {
      return check(union.getValue(), type);
    }
    Literal value = Literals.unwrap(union.getValue());
    List<LiteralType> named =
        Types.variants(type).stream().filter(variant -> names(union.getType(), variant)).toList();
    if (named.stream().anyMatch(variant -> check(value, variant).isEmpty())) {
      return Optional.empty();
    }
    if (!named.isEmpty()) {
      return check(value, named.get(0)).map(misfit -> misfit.under("", value));
    }
    return PRODUCED.check(value, type).isPresent()
        ? Mismatch.WRONG_TYPE
        : Mismatch.because(
            "is labelled as union variant " + quote(union.getType().getStructure().getTag()));
  }

  /**
   * Whether a union value's label names this variant. A matching tag is enough, as in flytekit,
   * because the rest of the label may be a client's guess at the type.
   */
  private static boolean names(LiteralType label, LiteralType variant) {
    String tag = label.getStructure().getTag();
    return (!tag.isEmpty() && tag.equals(variant.getStructure().getTag()))
        || Types.isAssignable(label, variant);
  }

  private Optional<Mismatch> checkBare(Literal value, List<LiteralType> variants) {
    List<Optional<Mismatch>> results =
        variants.stream().map(variant -> check(value, variant)).toList();
    long fitting = results.stream().filter(Optional::isEmpty).count();
    if (fitting == 0) {
      return results.stream()
          .flatMap(Optional::stream)
          .filter(misfit -> !misfit.detail().isEmpty())
          .findFirst()
          .or(() -> Mismatch.WRONG_TYPE);
    }
    boolean isAmbiguous = exact && fitting > 1 && !value.getScalar().hasNoneType();
    return isAmbiguous ? Mismatch.because("fits more than one variant") : Optional.empty();
  }

  private Optional<Mismatch> checkElements(LiteralCollection list, LiteralType type) {
    for (int i = 0; i < list.getLiteralsCount(); i++) {
      Optional<Mismatch> misfit = check(list.getLiterals(i), type);
      if (misfit.isPresent()) {
        return Optional.of(misfit.get().under("[" + i + "]", list.getLiterals(i)));
      }
    }
    return Optional.empty();
  }

  private Optional<Mismatch> checkEntries(LiteralMap map, LiteralType type) {
    for (Map.Entry<String, Literal> entry : map.getLiteralsMap().entrySet()) {
      Optional<Mismatch> misfit = check(entry.getValue(), type);
      if (misfit.isPresent()) {
        return Optional.of(misfit.get().under("[" + quote(entry.getKey()) + "]", entry.getValue()));
      }
    }
    return Optional.empty();
  }

  private Optional<Mismatch> checkScalar(Literal value, LiteralType type) {
    Scalar scalar = value.getScalar();
    if (!exact && isUsableAs(value, type)) {
      return Optional.empty();
    }
    if (!Types.isAssignable(Literals.typeOf(value), type)) {
      return Mismatch.WRONG_TYPE;
    }
    Primitive primitive = scalar.getPrimitive();
    if (type.hasEnumType()
        && !type.getEnumType().getValuesList().contains(primitive.getStringValue())) {
      return Mismatch.because(
          "is " + quote(primitive.getStringValue()) + ", which is not a member");
    }
    if (!Times.isValid(primitive.getDatetime())) {
      return Mismatch.because("is outside the years 1 to 9999");
    }
    return Times.isValid(primitive.getDuration())
        ? Optional.empty()
        : Mismatch.because("is longer than 10,000 years");
  }

  /** Whether flytekit reads the value as this type, although the types differ. */
  private static boolean isUsableAs(Literal value, LiteralType type) {
    Scalar scalar = value.getScalar();
    Primitive primitive = scalar.getPrimitive();
    return switch (type.getTypeCase()) {
      case BLOB ->
          scalar.hasBlob()
              && (!scalar.getBlob().hasMetadata()
                  || scalar.getBlob().getMetadata().getType().getDimensionality()
                      == type.getBlob().getDimensionality());
      case SCHEMA, STRUCTURED_DATASET_TYPE -> scalar.hasSchema() || scalar.hasStructuredDataset();
      case SIMPLE ->
          (Types.is(type, SimpleType.FLOAT) && primitive.hasInteger())
              || (Types.is(type, SimpleType.INTEGER)
                  && primitive.hasFloatValue()
                  && primitive.getFloatValue() % 1 == 0);
      default -> false;
    };
  }

  private static Optional<Mismatch> require(boolean fits) {
    return fits ? Optional.empty() : Mismatch.WRONG_TYPE;
  }

  private static String quote(String text) {
    return "'" + Text.shorten(text, MAX_QUOTED_CHARS) + "'";
  }
}
