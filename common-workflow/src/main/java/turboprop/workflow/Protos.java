package turboprop.workflow;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import java.io.IOException;

/** Reads and writes messages that hold workflows or values. */
public final class Protos {
  /**
   * How deeply messages may nest. Each level of branches takes four, so protobuf's default of 100
   * would stop at 24 of them.
   */
  public static final int MAX_DEPTH = 500;

  private Protos() {}

  public static <T> T parse(Parser<T> parser, ByteString bytes)
      throws InvalidProtocolBufferException {
    return parse(parser, bytes.newCodedInput());
  }

  public static <T> T parse(Parser<T> parser, byte[] bytes) throws InvalidProtocolBufferException {
    return parse(parser, CodedInputStream.newInstance(bytes));
  }

  private static <T> T parse(Parser<T> parser, CodedInputStream input)
      throws InvalidProtocolBufferException {
    input.setRecursionLimit(MAX_DEPTH);
    T message = parser.parseFrom(input);
    input.checkLastTagWas(0);
    return message;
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
