package turboprop.workflow.types;

import com.google.protobuf.ByteString;
import flyteidl.core.Binary;
import flyteidl.core.Literal;
import flyteidl.core.LiteralCollection;
import flyteidl.core.LiteralMap;
import flyteidl.core.LiteralType;
import flyteidl.core.Primitive;
import flyteidl.core.Scalar;
import flyteidl.core.SimpleType;
import flyteidl.core.TypeStructure;
import flyteidl.core.Union;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Builds values, and infers their types. */
public final class Literals {
  /** The tag of a binary that holds a dataclass, an untyped dictionary or a part of one. */
  public static final String MSGPACK = "msgpack";

  private static final LiteralType NONE = Types.simple(SimpleType.NONE);

  private Literals() {}

  public static Literal of(long value) {
    return of(Primitive.newBuilder().setInteger(value).build());
  }

  public static Literal of(double value) {
    return of(Primitive.newBuilder().setFloatValue(value).build());
  }

  public static Literal of(boolean value) {
    return of(Primitive.newBuilder().setBoolean(value).build());
  }

  public static Literal of(String value) {
    return of(Primitive.newBuilder().setStringValue(value).build());
  }

  public static Literal of(Primitive value) {
    return of(Scalar.newBuilder().setPrimitive(value).build());
  }

  public static Literal of(Scalar value) {
    return Literal.newBuilder().setScalar(value).build();
  }

  public static Literal none() {
    return of(Scalar.newBuilder().setNoneType(flyteidl.core.Void.getDefaultInstance()).build());
  }

  public static Literal list(List<Literal> elements) {
    return Literal.newBuilder()
        .setCollection(LiteralCollection.newBuilder().addAllLiterals(elements))
        .build();
  }

  public static Literal map(Map<String, Literal> entries) {
    return Literal.newBuilder().setMap(LiteralMap.newBuilder().putAllLiterals(entries)).build();
  }

  public static Literal msgpack(ByteString encoded) {
    return of(
        Scalar.newBuilder()
            .setBinary(Binary.newBuilder().setTag(MSGPACK).setValue(encoded))
            .build());
  }

  /** A value of a union type that says which variant it is. */
  public static Literal union(Literal value, LiteralType variant) {
    return of(
        Scalar.newBuilder().setUnion(Union.newBuilder().setValue(value).setType(variant)).build());
  }

  /** What a failure handler gets as its input {@code err}. */
  public static Literal failure(String message, String failedNodeId) {
    var error = flyteidl.core.Error.newBuilder().setMessage(message).setFailedNodeId(failedNodeId);
    var type =
        LiteralType.newBuilder()
            .setSimple(SimpleType.ERROR)
            .setStructure(TypeStructure.newBuilder().setTag("FlyteError"));
    return union(of(Scalar.newBuilder().setError(error).build()), type.build());
  }

  /** The value inside any unions. */
  public static Literal unwrap(Literal literal) {
    Literal value = literal;
    while (value.getScalar().hasUnion()) {
      value = value.getScalar().getUnion().getValue();
    }
    return value;
  }

  public static boolean isMsgpack(Literal literal) {
    return literal.getScalar().getBinary().getTag().equals(MSGPACK);
  }

  /** The type that a value shows by itself. A malformed value gets one that nothing accepts. */
  public static LiteralType typeOf(Literal literal) {
    return switch (literal.getValueCase()) {
      case SCALAR ->
          isMsgpack(literal) ? Types.simple(SimpleType.STRUCT) : typeOf(literal.getScalar());
      case COLLECTION -> Types.listOf(elementType(literal.getCollection().getLiteralsList()));
      case MAP ->
          Types.mapOf(elementType(new TreeMap<>(literal.getMap().getLiteralsMap()).values()));
      case OFFLOADED_METADATA -> literal.getOffloadedMetadata().getInferredType();
      case VALUE_NOT_SET -> LiteralType.getDefaultInstance();
    };
  }

  private static LiteralType typeOf(Scalar scalar) {
    return switch (scalar.getValueCase()) {
      case PRIMITIVE -> typeOf(scalar.getPrimitive());
      case NONE_TYPE -> NONE;
      case ERROR -> Types.simple(SimpleType.ERROR);
      case GENERIC -> Types.simple(SimpleType.STRUCT);
      case BINARY -> Types.simple(SimpleType.BINARY);
      case BLOB ->
          scalar.getBlob().hasMetadata()
              ? LiteralType.newBuilder().setBlob(scalar.getBlob().getMetadata().getType()).build()
              : LiteralType.getDefaultInstance();
      case SCHEMA -> LiteralType.newBuilder().setSchema(scalar.getSchema().getType()).build();
      case STRUCTURED_DATASET ->
          LiteralType.newBuilder()
              .setStructuredDatasetType(
                  scalar.getStructuredDataset().getMetadata().getStructuredDatasetType())
              .build();
      case UNION -> Types.unionOf(scalar.getUnion().getType());
      case VALUE_NOT_SET -> LiteralType.getDefaultInstance();
    };
  }

  private static LiteralType typeOf(Primitive primitive) {
    return switch (primitive.getValueCase()) {
      case INTEGER -> Types.simple(SimpleType.INTEGER);
      case FLOAT_VALUE -> Types.simple(SimpleType.FLOAT);
      case STRING_VALUE -> Types.simple(SimpleType.STRING);
      case BOOLEAN -> Types.simple(SimpleType.BOOLEAN);
      case DATETIME -> Types.simple(SimpleType.DATETIME);
      case DURATION -> Types.simple(SimpleType.DURATION);
      case VALUE_NOT_SET -> LiteralType.getDefaultInstance();
    };
  }

  /** The elements' common type. Empty lists count only if all lists are empty. Likewise maps. */
  private static LiteralType elementType(Collection<Literal> elements) {
    boolean hasFilledList =
        elements.stream().anyMatch(e -> e.getCollection().getLiteralsCount() > 0);
    boolean hasFilledMap = elements.stream().anyMatch(e -> e.getMap().getLiteralsCount() > 0);
    return Types.common(
        elements.stream()
            .filter(
                e ->
                    !hasFilledList
                        || !e.hasCollection()
                        || e.getCollection().getLiteralsCount() > 0)
            .filter(e -> !hasFilledMap || !e.hasMap() || e.getMap().getLiteralsCount() > 0)
            .map(Literals::typeOf));
  }
}
