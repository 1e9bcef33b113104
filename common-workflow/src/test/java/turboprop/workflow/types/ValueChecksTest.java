package turboprop.workflow.types;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static turboprop.workflow.Samples.COLOR;
import static turboprop.workflow.Samples.FLOAT;
import static turboprop.workflow.Samples.INT;
import static turboprop.workflow.Samples.NONE;
import static turboprop.workflow.Samples.STRING;
import static turboprop.workflow.Samples.STRUCT;
import static turboprop.workflow.Samples.blob;
import static turboprop.workflow.Samples.datetime;
import static turboprop.workflow.Samples.list;
import static turboprop.workflow.Samples.literals;
import static turboprop.workflow.Samples.offloaded;
import static turboprop.workflow.Samples.optional;
import static turboprop.workflow.Samples.tagged;
import static turboprop.workflow.Samples.variables;
import static turboprop.workflow.types.Types.listOf;
import static turboprop.workflow.types.Types.mapOf;
import static turboprop.workflow.types.Types.unionOf;

import com.google.protobuf.ByteString;
import flyteidl.core.Blob;
import flyteidl.core.BlobMetadata;
import flyteidl.core.BlobType.BlobDimensionality;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.LiteralType;
import flyteidl.core.Scalar;
import flyteidl.core.SimpleType;
import flyteidl.core.VariableMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ValueChecksTest {
  private static final Literal ONE = Literals.of(1);
  private static final LiteralType OPTIONAL_INT = optional(tagged(INT, "int"));

  static Stream<Arguments> checks() {
    return Stream.of(
        arguments(ONE, OPTIONAL_INT, ""),
        arguments(Literals.none(), OPTIONAL_INT, ""),
        arguments(Literals.union(ONE, tagged(INT, "int")), OPTIONAL_INT, ""),
        arguments(Literals.msgpack(ByteString.EMPTY), STRUCT, ""),
        arguments(
            Literals.failure("boom", "n0"),
            optional(tagged(Types.simple(SimpleType.ERROR), "FlyteError")),
            ""),
        arguments(list(list(), list(ONE)), listOf(listOf(INT)), ""),
        arguments(offloaded("uri", listOf(INT)), listOf(INT), ""),
        arguments(
            offloaded("uri", listOf(INT)),
            listOf(STRING),
            "must be list[string], got list[integer]"),
        arguments(ONE, FLOAT, "must be float, got integer"),
        arguments(Literal.getDefaultInstance(), NONE, "must be none, got untyped"),
        arguments(
            list(Literals.none()),
            listOf(INT),
            "must be list[integer], got list[none] ([0] is none)"),
        arguments(
            Literals.map(Map.of("k", list(ONE, Literals.of("x")))),
            optional(mapOf(listOf(INT))),
            "must be map[list[integer]] | none, got map[list[integer | string]] (['k'][1] is string)"),
        arguments(
            Literals.of("blue"),
            COLOR,
            "must be enum[red, green], got string (the value is 'blue', which is not a member)"),
        arguments(
            datetime(Long.MAX_VALUE, 0),
            Types.simple(SimpleType.DATETIME),
            "must be datetime, got datetime (the value is outside the years 1 to 9999)"),
        arguments(
            file(BlobDimensionality.MULTIPART, ""),
            blob(BlobDimensionality.SINGLE, ""),
            "must be file, got directory"),
        arguments(
            list(),
            unionOf(listOf(INT), listOf(STRING)),
            "must be list[integer] | list[string], got list[none] (the value fits more than one variant)"),
        arguments(
            Literals.union(Literals.of("x"), tagged(INT, "int")),
            OPTIONAL_INT,
            "must be integer | none, got integer (the value is string)"),
        arguments(
            Literals.union(ONE, tagged(INT, "int")),
            INT,
            "must be integer, got integer (the value is labelled as union variant 'int')"));
  }

  @ParameterizedTest(name = "{index}: {2}")
  @MethodSource("checks")
  void suppliedValues(Literal value, LiteralType type, String mismatch) {
    assertThat(ValueChecks.mismatch(value, type).orElse("")).isEqualTo(mismatch);
  }

  @Test
  void outputsNeedOnlyBeReadableAsTheirType() {
    LiteralMap outputs =
        literals(
            Map.of(
                "widened",
                ONE,
                "file",
                file(BlobDimensionality.SINGLE, "txt"),
                "empty",
                list(),
                "extra",
                ONE));
    VariableMap declared =
        variables(
            Map.of(
                "widened",
                FLOAT,
                "file",
                blob(BlobDimensionality.SINGLE, "csv"),
                "empty",
                unionOf(listOf(INT), listOf(STRING)),
                "absent",
                OPTIONAL_INT));
    assertThat(ValueChecks.checkOutputs(outputs, declared)).isEmpty();
  }

  @Test
  void anEmptyListAddsNothingToTheInferredTypeButAListOfNoneDoes() {
    assertThat(Literals.typeOf(list(list(), list(ONE)))).isEqualTo(listOf(listOf(INT)));
    assertThat(Literals.typeOf(list(list(Literals.none()), list(ONE))))
        .isEqualTo(listOf(unionOf(listOf(NONE), listOf(INT))));
  }

  @Test
  void everyBadOutputIsNamed() {
    assertThat(
            ValueChecks.checkOutputs(
                literals(Map.of("a", Literals.of(1.5))), variables(Map.of("a", INT, "b", STRING))))
        .containsExactly("output 'a' must be integer, got float", "output 'b' (string) is missing");
  }

  @Test
  void everyValueFitsItsInferredTypeAsAnOutput() {
    for (int seed = 0; seed < 2_000; seed++) {
      Literal value = randomValue(new Random(seed), 4);
      assertThat(
              ValueChecks.checkOutputs(
                  literals(Map.of("o", value)), variables(Map.of("o", Literals.typeOf(value)))))
          .as("seed %s", seed)
          .isEmpty();
    }
  }

  private static Literal randomValue(Random random, int depth) {
    Stream<Literal> parts =
        Stream.generate(() -> randomValue(random, depth - 1)).limit(random.nextInt(4));
    return switch (random.nextInt(depth == 0 ? 3 : 7)) {
      case 0 -> ONE;
      case 1 -> Literals.of("text");
      case 2 -> Literals.none();
      case 3 ->
          Literals.map(
              parts.collect(Collectors.toMap(part -> "k" + random.nextLong(), part -> part)));
      default -> Literals.list(parts.toList());
    };
  }

  private static Literal file(BlobDimensionality dimensionality, String format) {
    var metadata = BlobMetadata.newBuilder().setType(blob(dimensionality, format).getBlob());
    return Literals.of(
        Scalar.newBuilder().setBlob(Blob.newBuilder().setMetadata(metadata)).build());
  }
}
