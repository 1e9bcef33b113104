package turboprop.workflow.types;

import static flyteidl.core.BlobType.BlobDimensionality.MULTIPART;
import static flyteidl.core.BlobType.BlobDimensionality.SINGLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static turboprop.workflow.Samples.COLOR;
import static turboprop.workflow.Samples.FLOAT;
import static turboprop.workflow.Samples.INT;
import static turboprop.workflow.Samples.NONE;
import static turboprop.workflow.Samples.STRING;
import static turboprop.workflow.Samples.STRUCT;
import static turboprop.workflow.Samples.blob;
import static turboprop.workflow.Samples.json;
import static turboprop.workflow.Samples.optional;
import static turboprop.workflow.Samples.tagged;
import static turboprop.workflow.types.Types.listOf;
import static turboprop.workflow.types.Types.mapOf;
import static turboprop.workflow.types.Types.unionOf;

import com.google.protobuf.Struct;
import flyteidl.core.LiteralType;
import flyteidl.core.SchemaType;
import flyteidl.core.SchemaType.SchemaColumn;
import flyteidl.core.StructuredDatasetType;
import flyteidl.core.StructuredDatasetType.DatasetColumn;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class TypesTest {
  private static final Struct INTEGER_FIELD = json("type", "integer");
  private static final Struct STRING_FIELD = json("type", "string");

  static Stream<Arguments> assignments() {
    LiteralType schema =
        LiteralType.newBuilder()
            .setSchema(SchemaType.newBuilder().addColumns(SchemaColumn.newBuilder().setName("a")))
            .build();
    return Stream.of(
        arguments(INT, FLOAT, false),
        arguments(INT, tagged(INT, "int"), true),
        arguments(tagged(INT, "int"), INT, false),
        arguments(tagged(NONE, "none"), NONE, true),
        arguments(COLOR, STRING, true),
        arguments(STRING, COLOR, true),
        arguments(COLOR, INT, false),
        arguments(INT, optional(INT), true),
        arguments(optional(INT), INT, false),
        arguments(unionOf(INT), INT, true),
        arguments(optional(INT), unionOf(STRING, NONE, INT), true),
        arguments(unionOf(INT, STRING), optional(INT), false),
        arguments(STRING, unionOf(STRING, COLOR), false),
        arguments(listOf(NONE), listOf(INT), true),
        arguments(listOf(NONE), unionOf(listOf(INT), listOf(STRING)), false),
        arguments(listOf(INT), listOf(optional(INT)), true),
        arguments(listOf(INT), mapOf(INT), false),
        arguments(blob(SINGLE, "csv"), blob(SINGLE, ""), true),
        arguments(blob(SINGLE, "csv"), blob(SINGLE, "CSV"), false),
        arguments(blob(MULTIPART, ""), blob(SINGLE, ""), false),
        arguments(
            dataset("CSV", Map.of("a", INT, "b", INT)), dataset("csv", Map.of("a", INT)), true),
        arguments(dataset("", Map.of("a", INT)), dataset("", Map.of("a", STRING)), false),
        arguments(dataset("", Map.of()), dataset("", Map.of("a", INT)), true),
        arguments(NONE, dataset("", Map.of()), true),
        arguments(NONE, optional(dataset("", Map.of())), true),
        arguments(schema, dataset("parquet", Map.of("a", INT)), true),
        arguments(dataset("csv", Map.of()), schema, false),
        arguments(STRUCT, dataclass("a", INTEGER_FIELD), true),
        arguments(
            dataclass("a", INTEGER_FIELD, "b", STRING_FIELD), dataclass("a", INTEGER_FIELD), true),
        arguments(
            dataclass("a", INTEGER_FIELD), dataclass("a", INTEGER_FIELD, "b", STRING_FIELD), false),
        arguments(dataclass("a", INTEGER_FIELD), dataclass("a", STRING_FIELD), false),
        arguments(
            dataclass("a", INTEGER_FIELD),
            dataclass("a", json("anyOf", List.of(INTEGER_FIELD, json("type", "null")))),
            true),
        arguments(linkedList("Old", INTEGER_FIELD), linkedList("New", INTEGER_FIELD), true),
        arguments(linkedList("Old", INTEGER_FIELD), linkedList("New", STRING_FIELD), false),
        arguments(LiteralType.getDefaultInstance(), NONE, false));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("assignments")
  void assignability(LiteralType from, LiteralType to, boolean expected) {
    assertThat(Types.isAssignable(from, to))
        .as("%s to %s", Types.describe(from), Types.describe(to))
        .isEqualTo(expected);
  }

  @Test
  void onlyANoneVariantMakesAUnionOptional() {
    assertThat(Types.isOptional(optional(listOf(INT)))).isTrue();
    assertThat(Types.isOptional(unionOf(INT, listOf(INT)))).isFalse();
  }

  @Test
  void structureIgnoresTagsAndVariantOrder() {
    assertThat(Types.haveSameStructure(unionOf(tagged(INT, "int"), NONE), unionOf(NONE, INT)))
        .isTrue();
    assertThat(Types.haveSameStructure(unionOf(INT, NONE), unionOf(INT, NONE, STRING))).isFalse();
  }

  @Test
  void namesAreReadable() {
    assertThat(Types.describe(mapOf(listOf(unionOf(COLOR, blob(MULTIPART, "csv"), NONE)))))
        .isEqualTo("map[list[enum[red, green] | directory[csv] | none]]");
  }

  private static LiteralType dataset(String format, Map<String, LiteralType> columns) {
    StructuredDatasetType.Builder dataset = StructuredDatasetType.newBuilder().setFormat(format);
    columns.forEach(
        (name, type) ->
            dataset.addColumns(DatasetColumn.newBuilder().setName(name).setLiteralType(type)));
    return LiteralType.newBuilder().setStructuredDatasetType(dataset).build();
  }

  private static LiteralType dataclass(Object... fields) {
    return STRUCT.toBuilder()
        .setMetadata(json("type", "object", "properties", json(fields)))
        .build();
  }

  private static LiteralType linkedList(String name, Struct item) {
    Struct link = json("properties", json("next", json("$ref", "#/$defs/" + name), "item", item));
    return STRUCT.toBuilder()
        .setMetadata(json("$ref", "#/$defs/" + name, "$defs", json(name, link)))
        .build();
  }
}
