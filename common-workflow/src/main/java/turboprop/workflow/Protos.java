package turboprop.workflow;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import java.io.IOException;

/** Reads and writes messages that hold workflows or values. */
public final class Protos {
  /**
   * How deeply messages may nest. Each level of branches takes four, so protobuf's default of 100
   * would stop at 24 of them.
   */
  public static final int MAX_DEPTH = 500;

  /** An unknown field is kept in several objects. */
  private static final int PER_UNKNOWN_FIELD = 4;

  /** Parsing the message would take too much of the heap. */
  public static final class TooManyParts extends InvalidProtocolBufferException {
    TooManyParts(long parts, long limit) {
      super(
          "it has %d parts, and the service's heap allows %d in one message"
              .formatted(parts, limit));
    }
  }

  private Protos() {}

  public static <T> T parse(Parser<T> parser, ByteString bytes)
      throws InvalidProtocolBufferException {
    return parse(parser, bytes, MAX_DEPTH, Long.MAX_VALUE);
  }

  public static <T> T parse(Parser<T> parser, byte[] bytes) throws InvalidProtocolBufferException {
    return parse(parser, UnsafeByteOperations.unsafeWrap(bytes));
  }

  public static <T> T parse(Parser<T> parser, ByteString bytes, int maxDepth, long maxParts)
      throws InvalidProtocolBufferException {
    if (bytes.size() > maxParts && parser.parseFrom(ByteString.EMPTY) instanceof Message empty) {
      requireParts(empty, bytes, maxParts);
    }
    CodedInputStream input = bytes.newCodedInput();
    input.setRecursionLimit(maxDepth);
    T message = parser.parseFrom(input);
    input.checkLastTagWas(0);
    return message;
  }

  /** The number of objects that the message is made of, as {@link #parse} counts them. */
  public static long parts(Message message) {
    try {
      return countParts(
          message.getDescriptorForType(), message.toByteString().newCodedInput(), MAX_DEPTH);
    } catch (IOException e) {
      throw new AssertionError("A message's own bytes could not be read", e);
    }
  }

  private static void requireParts(Message prototype, ByteString bytes, long limit)
      throws InvalidProtocolBufferException {
    long parts;
    try {
      parts = countParts(prototype.getDescriptorForType(), bytes.newCodedInput(), MAX_DEPTH);
    } catch (IOException e) {
      throw new InvalidProtocolBufferException(e);
    }
    if (parts > limit) {
      throw new TooManyParts(parts, limit);
    }
  }

  /** The message's bytes with every map in key order, so that equal messages give equal bytes. */
  public static ByteString canonical(Message message) {
    byte[] bytes = new byte[message.getSerializedSize()];
    CodedOutputStream output = CodedOutputStream.newInstance(bytes);
    output.useDeterministicSerialization();
    try {
      message.writeTo(output);
    } catch (IOException e) {
      throw new AssertionError("An array of the message's own size was too small", e);
    }
    return ByteString.copyFrom(bytes);
  }

  /** Counts the objects that parsing a message would create, without creating them. */
  private static long countParts(Descriptor type, CodedInputStream input, int depth)
      throws IOException {
    long parts = 0;
    for (int tag = input.readTag(); tag != 0; tag = input.readTag()) {
      FieldDescriptor field = type.findFieldByNumber(WireFormat.getTagFieldNumber(tag));
      boolean hasLength = WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED;
      boolean isMessage = field != null && field.getType() == FieldDescriptor.Type.MESSAGE;
      if (field != null && isMessage && hasLength && depth > 0) {
        int outer = input.pushLimit(input.readRawVarint32());
        parts += 1 + countParts(field.getMessageType(), input, depth - 1);
        input.popLimit(outer);
        continue;
      }
      int before = input.getTotalBytesRead();
      input.skipField(tag);
      if (WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_START_GROUP) {
        parts += (long) PER_UNKNOWN_FIELD * (input.getTotalBytesRead() - before);
      } else if (field == null || isMessage) {
        parts += PER_UNKNOWN_FIELD;
      } else if (field.isRepeated()) {
        parts++;
      }
    }
    return parts;
  }
}
