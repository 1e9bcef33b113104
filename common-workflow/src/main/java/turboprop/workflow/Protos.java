package turboprop.workflow;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import com.google.protobuf.UnsafeByteOperations;
import java.io.IOException;

/** Reads and writes messages that hold workflows or values. */
public final class Protos {
  /**
   * How deeply messages may nest. Each level of branches takes four, so protobuf's default of 100
   * would stop at 24 of them.
   */
  public static final int MAX_DEPTH = 500;

  /** Parsing the message would take too much of the heap. */
  public static final class TooManyParts extends InvalidProtocolBufferException {
    private static final long serialVersionUID = 1L;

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
      return MessageParts.count(
          message.getDescriptorForType(), message.toByteString().newCodedInput());
    } catch (IOException e) {
      throw new AssertionError("A message's own bytes could not be read", e);
    }
  }

  private static void requireParts(Message prototype, ByteString bytes, long limit)
      throws InvalidProtocolBufferException {
    long parts;
    try {
      parts = MessageParts.count(prototype.getDescriptorForType(), bytes.newCodedInput());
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
}
