package turboprop.workflow.cache;

import com.google.protobuf.Message;
import com.google.protobuf.Value;
import flyteidl.core.Identifier;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.LiteralType;
import flyteidl.core.ResourceType;
import flyteidl.core.TaskTemplate;
import flyteidl.core.TypedInterface;
import flyteidl.core.Union;
import flyteidl.core.UnionType;
import flyteidl.core.Variable;
import flyteidl.core.VariableMap;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Optional;
import java.util.function.UnaryOperator;
import turboprop.workflow.Protos;
import turboprop.workflow.types.Literals;

/**
 * Derives cache keys. The task's version, image and code are left out on purpose: its cache version
 * says when results go stale. Keys are stored, so any change here empties every user's cache.
 */
public final class CacheKeys {
  private static final int INTERFACE_HASH_DIGITS = 16;
  private static final String KEY_ANNOTATION = "cache-key-metadata";

  /** The metadata key under which an offloaded value carries its hash for {@link #former}. */
  private static final String FORMER_HASH = "former-hash";

  private CacheKeys() {}

  /** The cache version is the node's if it overrides the task's. */
  public static CacheKey of(TaskTemplate task, String cacheVersion, LiteralMap inputs) {
    return key(task, cacheVersion, normalized(counted(task, inputs), CacheKeys::inOrder));
  }

  /**
   * The key that results from hashing a dict's entries in their given order, if it differs from the
   * usual key. Stored entries may have this key.
   */
  public static Optional<CacheKey> former(
      TaskTemplate task, String cacheVersion, LiteralMap inputs) {
    LiteralMap counted = counted(task, inputs);
    LiteralMap asGiven = normalized(counted, CacheKeys::asGiven);
    return asGiven.equals(normalized(counted, CacheKeys::inOrder))
        ? Optional.empty()
        : Optional.of(key(task, cacheVersion, asGiven));
  }

  /**
   * Gives a reference the hash of the one input that it replaces, so that a cache key depends on
   * the value and not on where it is stored.
   */
  public static void hashInto(
      Literal.Builder reference, TaskTemplate task, String cacheVersion, LiteralMap input) {
    reference.setHash(of(task, cacheVersion, input).digest());
    former(task, cacheVersion, input)
        .ifPresent(key -> reference.putMetadata(FORMER_HASH, key.digest()));
  }

  private static LiteralMap counted(TaskTemplate task, LiteralMap inputs) {
    LiteralMap.Builder counted = inputs.toBuilder();
    task.getMetadata().getCacheIgnoreInputVarsList().forEach(counted::removeLiterals);
    return counted.build();
  }

  private static CacheKey key(TaskTemplate task, String cacheVersion, LiteralMap normalized) {
    TypedInterface signature = task.getInterface();
    Identifier dataset =
        task.getId().toBuilder()
            .setResourceType(ResourceType.DATASET)
            .setName("flyte_task-" + task.getId().getName())
            .setVersion(
                String.join(
                    "-",
                    cacheVersion.strip(),
                    hash(signature.getInputs()),
                    hash(signature.getOutputs())))
            .build();
    return new CacheKey(dataset, "flyte_cached-" + sha256(normalized));
  }

  private static String hash(VariableMap variables) {
    VariableMap.Builder types = VariableMap.newBuilder();
    for (String name : variables.getVariablesMap().keySet()) {
      LiteralType type = normalized(variables.getVariablesOrThrow(name).getType());
      types.putVariables(name, Variable.newBuilder().setType(type).build());
    }
    return sha256(types.build()).substring(0, INTERFACE_HASH_DIGITS);
  }

  private static LiteralMap normalized(LiteralMap map, UnaryOperator<Literal> leaf) {
    LiteralMap.Builder normalized = LiteralMap.newBuilder();
    map.getLiteralsMap()
        .forEach((name, value) -> normalized.putLiterals(name, normalized(value, leaf)));
    return normalized.build();
  }

  /** A value that carries a hash counts as that hash alone, wherever it is. */
  private static Literal normalized(Literal value, UnaryOperator<Literal> leaf) {
    if (!value.getHash().isEmpty()) {
      return Literal.newBuilder().setHash(leaf.apply(value).getHash()).build();
    }
    if (value.hasCollection()) {
      return Literals.list(
          value.getCollection().getLiteralsList().stream()
              .map(element -> normalized(element, leaf))
              .toList());
    }
    if (value.hasMap()) {
      return Literal.newBuilder().setMap(normalized(value.getMap(), leaf)).build();
    }
    if (value.getScalar().hasUnion()) {
      Union union = value.getScalar().getUnion();
      return Literals.union(normalized(union.getValue(), leaf), normalized(union.getType()));
    }
    return leaf.apply(value);
  }

  private static Literal inOrder(Literal value) {
    if (!Literals.isMsgpack(value) || !value.getHash().isEmpty()) {
      return value;
    }
    Literal.Builder sorted = value.toBuilder();
    sorted
        .getScalarBuilder()
        .getBinaryBuilder()
        .setValue(MsgpackOrder.sorted(value.getScalar().getBinary().getValue()));
    return sorted.build();
  }

  private static Literal asGiven(Literal value) {
    return value.hasOffloadedMetadata() && value.containsMetadata(FORMER_HASH)
        ? value.toBuilder().setHash(value.getMetadataOrThrow(FORMER_HASH)).build()
        : value;
  }

  /** The type without metadata, and with only the annotation that asks to be part of the key. */
  private static LiteralType normalized(LiteralType type) {
    LiteralType.Builder normalized = type.toBuilder().clearMetadata().clearAnnotation();
    Value annotation = type.getAnnotation().getAnnotations().getFieldsMap().get(KEY_ANNOTATION);
    if (annotation != null) {
      normalized
          .getAnnotationBuilder()
          .getAnnotationsBuilder()
          .putFields(KEY_ANNOTATION, annotation);
    }
    type.getStructure()
        .getDataclassTypeMap()
        .forEach(
            (name, field) ->
                normalized.getStructureBuilder().putDataclassType(name, normalized(field)));
    if (type.hasCollectionType()) {
      normalized.setCollectionType(normalized(type.getCollectionType()));
    } else if (type.hasMapValueType()) {
      normalized.setMapValueType(normalized(type.getMapValueType()));
    } else if (type.hasUnionType()) {
      normalized.setUnionType(
          UnionType.newBuilder()
              .addAllVariants(
                  type.getUnionType().getVariantsList().stream()
                      .map(CacheKeys::normalized)
                      .toList()));
    } else if (type.hasStructuredDatasetType()) {
      normalized
          .getStructuredDatasetTypeBuilder()
          .getColumnsBuilderList()
          .forEach(column -> column.setLiteralType(normalized(column.getLiteralType())));
    }
    return normalized.build();
  }

  static String sha256(Message message) {
    try {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      digest.update(Protos.canonical(message).asReadOnlyByteBuffer());
      return HexFormat.of().formatHex(digest.digest());
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("Every JDK has SHA-256", e);
    }
  }
}
