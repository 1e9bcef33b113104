package turboprop.workflow.binding;

import com.google.protobuf.ByteString;
import flyteidl.core.BooleanExpression;
import flyteidl.core.ComparisonExpression;
import flyteidl.core.ComparisonExpression.Operator;
import flyteidl.core.ConjunctionExpression;
import flyteidl.core.IfElseBlock;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.Operand;
import flyteidl.core.Primitive;
import java.math.BigDecimal;
import java.util.Optional;
import java.util.OptionalInt;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

/** Evaluates the conditions of a branch on the branch node's inputs. */
public final class Conditions {
  private Conditions() {}

  /**
   * The position of the arm to run, counting the first case, the other cases and then the else
   * node. Empty if nothing matches and the branch has an error in place of an else node.
   *
   * @throws ConditionException if a condition that is reached cannot be evaluated
   */
  public static OptionalInt choose(IfElseBlock block, LiteralMap inputs) {
    if (evaluate(block.getCase().getCondition(), inputs)) {
      return OptionalInt.of(0);
    }
    for (int i = 0; i < block.getOtherCount(); i++) {
      if (evaluate(block.getOther(i).getCondition(), inputs)) {
        return OptionalInt.of(i + 1);
      }
    }
    return block.hasElseNode() ? OptionalInt.of(block.getOtherCount() + 1) : OptionalInt.empty();
  }

  /** Evaluates both sides of every AND and OR, as flytekit does when it runs a workflow locally. */
  public static boolean evaluate(BooleanExpression expression, LiteralMap inputs) {
    if (expression.hasComparison()) {
      ComparisonExpression comparison = expression.getComparison();
      return compare(
          valueOf(comparison.getLeftValue(), inputs),
          comparison.getOperator(),
          valueOf(comparison.getRightValue(), inputs));
    }
    if (!expression.hasConjunction()) {
      throw new ConditionException("The condition is empty");
    }
    ConjunctionExpression conjunction = expression.getConjunction();
    boolean left = evaluate(conjunction.getLeftExpression(), inputs);
    boolean right = evaluate(conjunction.getRightExpression(), inputs);
    return switch (conjunction.getOperator()) {
      case AND -> left && right;
      case OR -> left || right;
      case UNRECOGNIZED -> throw new ConditionException("The condition has an unknown operator");
    };
  }

  /** The value that an operand holds itself, or empty if it names an input. */
  @SuppressWarnings("deprecation") // flytekit still sends primitives in the deprecated field.
  public static Optional<Literal> constant(Operand operand) {
    if (operand.hasPrimitive()) {
      return Optional.of(Literals.of(operand.getPrimitive()));
    }
    return operand.hasScalar() ? Optional.of(Literals.of(operand.getScalar())) : Optional.empty();
  }

  private static Literal valueOf(Operand operand, LiteralMap inputs) {
    Literal given = constant(operand).orElse(inputs.getLiteralsMap().get(operand.getVar()));
    if (given == null) {
      throw new ConditionException("The branch has no input '%s'".formatted(operand.getVar()));
    }
    Literal value = Literals.unwrap(given);
    return MsgpackPaths.isNil(value) ? Literals.none() : value;
  }

  private static boolean compare(Literal left, Operator operator, Literal right) {
    boolean isEquality = operator == Operator.EQ || operator == Operator.NEQ;
    boolean leftIsNone = left.getScalar().hasNoneType();
    boolean rightIsNone = right.getScalar().hasNoneType();
    if (isEquality && (leftIsNone || rightIsNone)) {
      return holds(operator, leftIsNone == rightIsNone ? 0 : 1);
    }
    Primitive a = left.getScalar().getPrimitive();
    Primitive b = right.getScalar().getPrimitive();
    if (a.getValueCase() != b.getValueCase() || (a.hasBoolean() && !isEquality)) {
      throw incomparable(left, operator, right);
    }
    if (Double.isNaN(a.getFloatValue()) || Double.isNaN(b.getFloatValue())) {
      return operator == Operator.NEQ;
    }
    int order =
        switch (a.getValueCase()) {
          case INTEGER -> Long.compare(a.getInteger(), b.getInteger());
          // Adding zero turns -0.0 into 0.0, which Double.compare would tell apart.
          case FLOAT_VALUE -> Double.compare(a.getFloatValue() + 0.0, b.getFloatValue() + 0.0);
          case STRING_VALUE ->
              ByteString.unsignedLexicographicalComparator()
                  .compare(a.getStringValueBytes(), b.getStringValueBytes());
          case BOOLEAN -> Boolean.compare(a.getBoolean(), b.getBoolean());
          case DATETIME ->
              nanos(a.getDatetime().getSeconds(), a.getDatetime().getNanos())
                  .compareTo(nanos(b.getDatetime().getSeconds(), b.getDatetime().getNanos()));
          case DURATION ->
              nanos(a.getDuration().getSeconds(), a.getDuration().getNanos())
                  .compareTo(nanos(b.getDuration().getSeconds(), b.getDuration().getNanos()));
          case VALUE_NOT_SET -> throw incomparable(left, operator, right);
        };
    return holds(operator, order);
  }

  /** Exact for any time that a task can send, in range or not. */
  private static BigDecimal nanos(long seconds, int nanos) {
    return BigDecimal.valueOf(seconds).movePointRight(9).add(BigDecimal.valueOf(nanos));
  }

  private static boolean holds(Operator operator, int order) {
    return switch (operator) {
      case EQ -> order == 0;
      case NEQ -> order != 0;
      case GT -> order > 0;
      case GTE -> order >= 0;
      case LT -> order < 0;
      case LTE -> order <= 0;
      case UNRECOGNIZED -> throw new ConditionException("The condition has an unknown operator");
    };
  }

  private static ConditionException incomparable(Literal left, Operator operator, Literal right) {
    return new ConditionException(
        "Cannot compare %s with %s using %s"
            .formatted(
                Types.describe(Literals.typeOf(left)),
                Types.describe(Literals.typeOf(right)),
                operator));
  }
}
