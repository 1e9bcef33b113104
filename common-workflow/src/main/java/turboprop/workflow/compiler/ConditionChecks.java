package turboprop.workflow.compiler;

import flyteidl.core.BooleanExpression;
import flyteidl.core.ComparisonExpression;
import flyteidl.core.ComparisonExpression.Operator;
import flyteidl.core.LiteralType;
import flyteidl.core.Operand;
import flyteidl.core.SimpleType;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import turboprop.workflow.binding.Conditions;
import turboprop.workflow.compiler.ErrorReport.Code;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

/** Refuses a condition that could not be evaluated for any values of the branch's inputs. */
record ConditionChecks(Map<String, LiteralType> inputs, ErrorReport report) {
  private static final Set<SimpleType> ORDERED =
      Set.of(
          SimpleType.INTEGER,
          SimpleType.FLOAT,
          SimpleType.STRING,
          SimpleType.DATETIME,
          SimpleType.DURATION);

  void check(BooleanExpression expression) {
    if (expression.hasConjunction()) {
      check(expression.getConjunction().getLeftExpression());
      check(expression.getConjunction().getRightExpression());
    } else if (expression.hasComparison()) {
      checkComparison(expression.getComparison());
    } else {
      report.add(Code.VALUE_REQUIRED, "a case has no condition");
    }
  }

  private void checkComparison(ComparisonExpression comparison) {
    Optional<LiteralType> left = typeOf(comparison.getLeftValue());
    Optional<LiteralType> right = typeOf(comparison.getRightValue());
    if (left.isPresent()
        && right.isPresent()
        && !areComparable(left.get(), comparison.getOperator(), right.get())) {
      report.add(
          Code.MISMATCHING_TYPES,
          "cannot compare %s with %s using %s"
              .formatted(
                  Types.describe(left.get()),
                  Types.describe(right.get()),
                  comparison.getOperator()));
    }
  }

  private Optional<LiteralType> typeOf(Operand operand) {
    Optional<LiteralType> type =
        Conditions.constant(operand)
            .map(Literals::typeOf)
            .or(() -> Optional.ofNullable(inputs.get(operand.getVar())));
    if (type.isEmpty()) {
      report.add(
          Code.VARIABLE_NAME_NOT_FOUND,
          "a condition uses '%s', which is not an input of the branch".formatted(operand.getVar()));
    }
    return type;
  }

  private static boolean areComparable(LiteralType left, Operator operator, LiteralType right) {
    Set<SimpleType> leftKinds = kinds(left);
    Set<SimpleType> rightKinds = kinds(right);
    boolean isEquality = operator == Operator.EQ || operator == Operator.NEQ;
    if (isEquality && (isNone(left) || isNone(right))) {
      return true;
    }
    return leftKinds.stream()
        .filter(rightKinds::contains)
        .anyMatch(kind -> ORDERED.contains(kind) || (isEquality && kind == SimpleType.BOOLEAN));
  }

  private static boolean isNone(LiteralType type) {
    return Types.variants(type).stream().allMatch(variant -> Types.is(variant, SimpleType.NONE));
  }

  /** The simple types that a value may turn out to have. An enum's values are strings. */
  private static Set<SimpleType> kinds(LiteralType type) {
    return Types.variants(type).stream()
        .filter(variant -> variant.hasSimple() || variant.hasEnumType())
        .map(variant -> variant.hasEnumType() ? SimpleType.STRING : variant.getSimple())
        .collect(Collectors.toSet());
  }
}
