package turboprop.workflow.types;

import com.google.protobuf.Value;
import flyteidl.core.BlobType.BlobDimensionality;
import flyteidl.core.LiteralType;
import flyteidl.core.SimpleType;
import flyteidl.core.StructuredDatasetType;
import flyteidl.core.UnionType;
import flyteidl.core.VariableMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import turboprop.workflow.Text;

/** Builds, compares and names types. */
public final class Types {
  private static final int MAX_NAME_CHARS = 200;

  private Types() {}

  public static LiteralType simple(SimpleType simple) {
    return LiteralType.newBuilder().setSimple(simple).build();
  }

  public static LiteralType listOf(LiteralType element) {
    return LiteralType.newBuilder().setCollectionType(element).build();
  }

  public static LiteralType mapOf(LiteralType value) {
    return LiteralType.newBuilder().setMapValueType(value).build();
  }

  public static LiteralType unionOf(LiteralType... variants) {
    return unionOf(List.of(variants));
  }

  /** A flat union without repeats: a variant that is a union gives its own variants. */
  public static LiteralType unionOf(Collection<LiteralType> variants) {
    List<LiteralType> flat =
        variants.stream().flatMap(v -> variants(v).stream()).distinct().toList();
    return LiteralType.newBuilder()
        .setUnionType(UnionType.newBuilder().addAllVariants(flat))
        .build();
  }

  /** One type for values of all these: none if there are none, a union if they differ. */
  public static LiteralType common(Stream<LiteralType> types) {
    List<LiteralType> distinct = types.distinct().toList();
    return switch (distinct.size()) {
      case 0 -> simple(SimpleType.NONE);
      case 1 -> distinct.get(0);
      default -> unionOf(distinct);
    };
  }

  /** The same variables, with each list type replaced by the type of its elements. */
  public static VariableMap elementsOf(VariableMap lists) {
    VariableMap.Builder elements = lists.toBuilder();
    lists
        .getVariablesMap()
        .forEach(
            (name, list) -> {
              if (list.getType().hasCollectionType()) {
                elements.putVariables(
                    name, list.toBuilder().setType(list.getType().getCollectionType()).build());
              }
            });
    return elements.build();
  }

  /** The alternatives that a type allows: those of a union, or else the type itself. */
  public static List<LiteralType> variants(LiteralType type) {
    if (!type.hasUnionType()) {
      return List.of(type);
    }
    return type.getUnionType().getVariantsList().stream()
        .flatMap(v -> variants(v).stream())
        .toList();
  }

  public static boolean is(LiteralType type, SimpleType simple) {
    return type.hasSimple() && type.getSimple() == simple;
  }

  /** Whether it is a union with a none variant, so that such a variable may stay unbound. */
  public static boolean isOptional(LiteralType type) {
    return type.hasUnionType() && variants(type).stream().anyMatch(v -> is(v, SimpleType.NONE));
  }

  /** Whether the type, and each type inside it, says what it is. */
  public static boolean isComplete(LiteralType type) {
    return switch (type.getTypeCase()) {
      case TYPE_NOT_SET -> false;
      case COLLECTION_TYPE -> isComplete(type.getCollectionType());
      case MAP_VALUE_TYPE -> isComplete(type.getMapValueType());
      case UNION_TYPE ->
          type.getUnionType().getVariantsCount() > 0
              && type.getUnionType().getVariantsList().stream().allMatch(Types::isComplete);
      default -> true;
    };
  }

  /** Whether an output of the first type may feed an input of the second. Nothing is converted. */
  public static boolean isAssignable(LiteralType from, LiteralType to) {
    return Assignability.holds(from, to);
  }

  /** Whether two types are the same apart from tags, metadata, annotations and variant order. */
  public static boolean haveSameStructure(LiteralType a, LiteralType b) {
    if (a.getTypeCase() != b.getTypeCase()) {
      return false;
    }
    return switch (a.getTypeCase()) {
      case COLLECTION_TYPE -> haveSameStructure(a.getCollectionType(), b.getCollectionType());
      case MAP_VALUE_TYPE -> haveSameStructure(a.getMapValueType(), b.getMapValueType());
      case UNION_TYPE -> haveSameVariants(variants(a), variants(b));
      default -> bare(a).equals(bare(b));
    };
  }

  private static boolean haveSameVariants(List<LiteralType> left, List<LiteralType> right) {
    List<LiteralType> unmatched = new ArrayList<>(right);
    for (LiteralType variant : left) {
      var match = unmatched.stream().filter(other -> haveSameStructure(variant, other)).findFirst();
      if (match.isEmpty()) {
        return false;
      }
      unmatched.remove(match.get());
    }
    return unmatched.isEmpty();
  }

  private static LiteralType bare(LiteralType type) {
    return type.toBuilder().clearMetadata().clearAnnotation().clearStructure().build();
  }

  /** A short name for messages, such as {@code list[integer | none]}. */
  public static String describe(LiteralType type) {
    return Text.shorten(name(type), MAX_NAME_CHARS);
  }

  private static String name(LiteralType type) {
    return switch (type.getTypeCase()) {
      case SIMPLE -> is(type, SimpleType.STRUCT) ? structName(type) : lowerCase(type.getSimple());
      case COLLECTION_TYPE -> "list[" + name(type.getCollectionType()) + "]";
      case MAP_VALUE_TYPE -> "map[" + name(type.getMapValueType()) + "]";
      case UNION_TYPE ->
          variants(type).stream().map(Types::name).collect(Collectors.joining(" | "));
      case ENUM_TYPE -> detailed("enum", type.getEnumType().getValuesList().stream());
      case BLOB ->
          detailed(
              type.getBlob().getDimensionality() == BlobDimensionality.MULTIPART
                  ? "directory"
                  : "file",
              Stream.of(type.getBlob().getFormat()));
      case SCHEMA ->
          detailed(
              "schema",
              type.getSchema().getColumnsList().stream()
                  .map(c -> c.getName() + ": " + lowerCase(c.getType())));
      case STRUCTURED_DATASET_TYPE -> datasetName(type.getStructuredDatasetType());
      case TYPE_NOT_SET -> "untyped";
    };
  }

  private static String structName(LiteralType type) {
    Value title = type.getMetadata().getFieldsOrDefault("title", Value.getDefaultInstance());
    return detailed("struct", Stream.of(title.getStringValue()));
  }

  private static String datasetName(StructuredDatasetType dataset) {
    Stream<String> columns =
        dataset.getColumnsList().stream().map(c -> c.getName() + ": " + name(c.getLiteralType()));
    return detailed("dataset", Stream.concat(Stream.of(dataset.getFormat()), columns));
  }

  private static String detailed(String kind, Stream<String> details) {
    String joined = details.filter(detail -> !detail.isEmpty()).collect(Collectors.joining(", "));
    return joined.isEmpty() ? kind : kind + "[" + joined + "]";
  }

  private static String lowerCase(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}
