package turboprop.workflow.binding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static turboprop.workflow.Samples.INT;
import static turboprop.workflow.Samples.NONE;
import static turboprop.workflow.Samples.compare;
import static turboprop.workflow.Samples.datetime;
import static turboprop.workflow.Samples.list;
import static turboprop.workflow.Samples.literals;

import com.google.protobuf.ByteString;
import flyteidl.core.BooleanExpression;
import flyteidl.core.ComparisonExpression.Operator;
import flyteidl.core.ConjunctionExpression;
import flyteidl.core.IfBlock;
import flyteidl.core.IfElseBlock;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.Node;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import turboprop.workflow.types.Literals;

class ConditionsTest {
  private static final Literal ONE = Literals.of(1);

  static Stream<Arguments> comparisons() {
    return Stream.of(
        arguments(ONE, Operator.LT, Literals.of(2), true),
        arguments(ONE, Operator.GT, ONE, false),
        arguments(ONE, Operator.GTE, ONE, true),
        arguments(Literals.union(ONE, INT), Operator.LTE, ONE, true),
        arguments(Literals.of(-0.0), Operator.EQ, Literals.of(0.0), true),
        arguments(Literals.of(Double.NaN), Operator.GTE, Literals.of(0.0), false),
        arguments(Literals.of(Double.NaN), Operator.NEQ, Literals.of(Double.NaN), true),
        arguments(Literals.of("～"), Operator.LT, Literals.of("🛩"), true),
        arguments(Literals.of(true), Operator.NEQ, Literals.of(false), true),
        arguments(datetime(5, 1), Operator.GT, datetime(5, 0), true),
        arguments(Literals.union(Literals.none(), NONE), Operator.EQ, Literals.none(), true),
        arguments(
            Literals.msgpack(ByteString.copyFrom(new byte[] {(byte) 0xc0})),
            Operator.EQ,
            Literals.none(),
            true),
        arguments(list(), Operator.EQ, Literals.none(), false),
        arguments(Literals.none(), Operator.NEQ, ONE, true));
  }

  @ParameterizedTest(name = "{index}: {1}")
  @MethodSource("comparisons")
  void compares(Literal left, Operator operator, Literal right, boolean expected) {
    assertThat(Conditions.evaluate(compare("x", operator, right), literals(Map.of("x", left))))
        .isEqualTo(expected);
  }

  static Stream<Arguments> malformed() {
    return Stream.of(
        arguments(ONE, Operator.EQ, Literals.of(1.0), "integer with float using EQ"),
        arguments(
            Literals.of(true), Operator.GT, Literals.of(false), "boolean with boolean using GT"),
        arguments(Literals.none(), Operator.LT, ONE, "none with integer using LT"));
  }

  @ParameterizedTest(name = "{3}")
  @MethodSource("malformed")
  void refuses(Literal left, Operator operator, Literal right, String why) {
    assertThatThrownBy(
            () -> Conditions.evaluate(compare("x", operator, right), literals(Map.of("x", left))))
        .isInstanceOf(ConditionException.class)
        .hasMessage("Cannot compare " + why);
  }

  @Test
  void theFirstMatchingCaseWins() {
    var oneOrTwo =
        ConjunctionExpression.newBuilder()
            .setOperator(ConjunctionExpression.LogicalOperator.OR)
            .setLeftExpression(compare("x", Operator.EQ, ONE))
            .setRightExpression(compare("x", Operator.EQ, Literals.of(2)));
    IfElseBlock block =
        IfElseBlock.newBuilder()
            .setCase(IfBlock.newBuilder().setCondition(compare("x", Operator.LTE, ONE)))
            .addOther(
                IfBlock.newBuilder()
                    .setCondition(BooleanExpression.newBuilder().setConjunction(oneOrTwo)))
            .build();
    LiteralMap three = literals(Map.of("x", Literals.of(3)));
    assertThat(Conditions.choose(block, literals(Map.of("x", ONE)))).hasValue(0);
    assertThat(Conditions.choose(block, literals(Map.of("x", Literals.of(2))))).hasValue(1);
    assertThat(Conditions.choose(block, three)).isEmpty();
    assertThat(
            Conditions.choose(
                block.toBuilder().setElseNode(Node.getDefaultInstance()).build(), three))
        .hasValue(2);
  }
}
