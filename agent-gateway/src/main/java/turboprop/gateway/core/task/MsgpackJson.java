package turboprop.gateway.core.task;

import com.google.protobuf.ByteString;
import java.io.IOException;
import java.time.DateTimeException;
import org.msgpack.core.MessagePack;
import org.msgpack.core.MessagePackException;
import org.msgpack.core.MessageUnpacker;
import org.msgpack.value.ValueType;

/** Writes a msgpack document as JSON. */
final class MsgpackJson {
  private static final int MAX_DEPTH = 100;

  private MsgpackJson() {}

  /** Throws {@link IllegalArgumentException} for a document that has no such form. */
  static String of(ByteString document) {
    try (MessageUnpacker checker = MessagePack.newDefaultUnpacker(document.newInput());
        MessageUnpacker reader = MessagePack.newDefaultUnpacker(document.newInput())) {
      check(checker, 0);
      return reader.unpackValue().toJson();
    } catch (IOException | MessagePackException | DateTimeException | ArithmeticException e) {
      throw new IllegalArgumentException("it is not valid MessagePack", e);
    }
  }

  /**
   * The library allocates whatever length a header claims, recurses without a limit, and doubles
   * the escapes in a key with each level. So a document is first walked to its end.
   */
  private static void check(MessageUnpacker value, int depth) throws IOException {
    if (depth > MAX_DEPTH) {
      throw new IllegalArgumentException("it nests deeper than " + MAX_DEPTH + " levels");
    }
    switch (value.getNextFormat().getValueType()) {
      case ARRAY -> {
        for (int left = value.unpackArrayHeader(); left > 0; left--) {
          check(value, depth + 1);
        }
      }
      case MAP -> {
        for (int left = value.unpackMapHeader(); left > 0; left--) {
          ValueType key = value.getNextFormat().getValueType();
          if (key.isArrayType() || key.isMapType()) {
            throw new IllegalArgumentException("it has a list or a map as a key");
          }
          value.skipValue();
          check(value, depth + 1);
        }
      }
      default -> value.skipValue();
    }
  }
}
