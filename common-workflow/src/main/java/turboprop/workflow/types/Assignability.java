package turboprop.workflow.types;

import flyteidl.core.BlobType;
import flyteidl.core.LiteralType;
import flyteidl.core.SchemaType.SchemaColumn;
import flyteidl.core.SimpleType;
import flyteidl.core.StructuredDatasetType.DatasetColumn;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The rules behind {@link Types#isAssignable}, by the kind of the target. */
final class Assignability {
  private Assignability() {}

  static boolean holds(LiteralType from, LiteralType to) {
    boolean isSingleVariant = from.getUnionType().getVariantsCount() == 1;
    return (isSingleVariant && accepts(to, from.getUnionType().getVariants(0)))
        || accepts(to, from);
  }

  private static boolean accepts(LiteralType to, LiteralType from) {
    return switch (to.getTypeCase()) {
      case SIMPLE -> simpleAccepts(to, from);
      case ENUM_TYPE ->
          Types.is(from, SimpleType.STRING)
              || (from.hasEnumType() && from.getEnumType().equals(to.getEnumType()));
      case COLLECTION_TYPE ->
          from.hasCollectionType()
              && elementAccepts(to.getCollectionType(), from.getCollectionType());
      case MAP_VALUE_TYPE ->
          from.hasMapValueType() && elementAccepts(to.getMapValueType(), from.getMapValueType());
      case BLOB -> from.hasBlob() && blobAccepts(to.getBlob(), from.getBlob());
      case UNION_TYPE -> unionAccepts(Types.variants(to), from);
      case STRUCTURED_DATASET_TYPE -> Types.is(from, SimpleType.NONE) || tableAccepts(to, from);
      case SCHEMA -> tableAccepts(to, from);
      case TYPE_NOT_SET -> false;
    };
  }

  private static boolean simpleAccepts(LiteralType to, LiteralType from) {
    if (from.hasEnumType()) {
      return to.getSimple() == SimpleType.STRING;
    }
    if (!Types.is(from, to.getSimple())) {
      return false;
    }
    if (to.getSimple() == SimpleType.NONE) {
      return true;
    }
    String tag = from.getStructure().getTag();
    return (tag.isEmpty() || tag.equals(to.getStructure().getTag()))
        && (to.getSimple() != SimpleType.STRUCT
            || JsonSchemas.fits(from.getMetadata(), to.getMetadata()));
  }

  /** An element type of none is what an empty list or map is inferred to have. */
  private static boolean elementAccepts(LiteralType to, LiteralType from) {
    return Types.is(from, SimpleType.NONE) || accepts(to, from);
  }

  private static boolean blobAccepts(BlobType to, BlobType from) {
    return to.getDimensionality() == from.getDimensionality()
        && formatsAgree(to.getFormat(), from.getFormat());
  }

  /** A bare value does not say which variant it is, so only one may fit it. */
  private static boolean unionAccepts(List<LiteralType> variants, LiteralType from) {
    if (from.hasUnionType()) {
      return Types.variants(from).stream()
          .allMatch(source -> variants.stream().anyMatch(variant -> accepts(variant, source)));
    }
    if (Types.is(from, SimpleType.NONE)
        && variants.stream().anyMatch(v -> Types.is(v, SimpleType.NONE))) {
      return true; // Even beside a dataset, which takes none as well.
    }
    return variants.stream().filter(variant -> accepts(variant, from)).count() == 1;
  }

  private static boolean tableAccepts(LiteralType to, LiteralType from) {
    if ((!from.hasSchema() && !from.hasStructuredDatasetType())
        || !formatsAgree(tableFormat(to), tableFormat(from))) {
      return false;
    }
    Map<String, LiteralType> given = columns(from);
    return given.isEmpty()
        || columns(to).entrySet().stream()
            .allMatch(
                wanted -> {
                  LiteralType column = given.get(wanted.getKey());
                  return column != null && accepts(wanted.getValue(), column);
                });
  }

  private static boolean formatsAgree(String a, String b) {
    return a.isEmpty() || b.isEmpty() || a.equals(b);
  }

  private static String tableFormat(LiteralType table) {
    return table.hasSchema()
        ? "parquet"
        : table.getStructuredDatasetType().getFormat().toLowerCase(Locale.ROOT);
  }

  private static Map<String, LiteralType> columns(LiteralType table) {
    Map<String, LiteralType> columns = new HashMap<>();
    for (DatasetColumn column : table.getStructuredDatasetType().getColumnsList()) {
      columns.put(column.getName(), column.getLiteralType());
    }
    for (SchemaColumn column : table.getSchema().getColumnsList()) {
      columns.put(column.getName(), columnType(column.getType()));
    }
    return columns;
  }

  /** Each column type has a simple type of the same name. */
  private static LiteralType columnType(SchemaColumn.SchemaColumnType type) {
    boolean isKnown = type != SchemaColumn.SchemaColumnType.UNRECOGNIZED;
    return Types.simple(isKnown ? SimpleType.valueOf(type.name()) : SimpleType.NONE);
  }
}
