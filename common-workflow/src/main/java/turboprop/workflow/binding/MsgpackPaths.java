package turboprop.workflow.binding;

import com.google.protobuf.ByteString;
import flyteidl.core.Literal;
import flyteidl.core.PromiseAttribute;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import org.msgpack.core.MessagePack;
import org.msgpack.core.MessagePackException;
import org.msgpack.core.MessageUnpacker;
import org.msgpack.value.ValueType;
import turboprop.workflow.types.Literals;

/**
 * Picks a part out of a msgpack document. It skips what it does not need and slices the original
 * bytes, so nothing is encoded again and no depth of document uses the stack.
 */
final class MsgpackPaths {
  private static final ByteString NIL = ByteString.copyFrom(new byte[] {MessagePack.Code.NIL});

  /** An element of one byte becomes several objects, and they must fit a heap of 512 MB. */
  private static final int MAX_ELEMENTS = 800_000;

  private final ByteString document;
  private final MessageUnpacker reader;

  private MsgpackPaths(ByteString document, MessageUnpacker reader) {
    this.document = document;
    this.reader = reader;
  }

  static boolean isNil(Literal literal) {
    return Literals.isMsgpack(literal) && literal.getScalar().getBinary().getValue().equals(NIL);
  }

  static Literal follow(ByteString document, List<PromiseAttribute> path) {
    try (MessageUnpacker reader = MessagePack.newDefaultUnpacker(document.newInput())) {
      var cursor = new MsgpackPaths(document, reader);
      for (PromiseAttribute step : path) {
        if (!cursor.enter(step)) {
          throw AttributePaths.missing(step, "the struct");
        }
      }
      return cursor.read();
    } catch (IOException | MessagePackException e) {
      throw new BindingException(
          "the struct is not valid msgpack, or has an integer beyond 64 signed bits", e);
    }
  }

  /** Moves to the start of the element or entry that the step names, if there is one. */
  private boolean enter(PromiseAttribute step) throws IOException {
    if (next() == ValueType.ARRAY) {
      int length = reader.unpackArrayHeader();
      if (!step.hasIntValue() || step.getIntValue() < 0 || step.getIntValue() >= length) {
        return false;
      }
      reader.skipValue(step.getIntValue());
      return true;
    }
    if (next() == ValueType.MAP) {
      for (int left = reader.unpackMapHeader(); left > 0; left--) {
        if (readKeyMatching(step)) {
          return true;
        }
        reader.skipValue();
      }
    }
    return false;
  }

  private boolean readKeyMatching(PromiseAttribute step) throws IOException {
    if (next() == ValueType.STRING) {
      return reader
          .unpackString()
          .equals(
              step.hasIntValue() ? Integer.toString(step.getIntValue()) : step.getStringValue());
    }
    if (next() == ValueType.INTEGER && step.hasIntValue()) {
      return reader.unpackBigInteger().equals(BigInteger.valueOf(step.getIntValue()));
    }
    reader.skipValue();
    return false;
  }

  /** A list becomes a real collection, because a map task has to count its elements. */
  private Literal read() throws IOException {
    return switch (next()) {
      case STRING -> Literals.of(reader.unpackString());
      case BOOLEAN -> Literals.of(reader.unpackBoolean());
      case INTEGER -> Literals.of(reader.unpackLong());
      case FLOAT -> Literals.of(reader.unpackDouble());
      case ARRAY -> {
        List<Literal> elements = new ArrayList<>();
        int length = reader.unpackArrayHeader();
        if (length > MAX_ELEMENTS) {
          throw new BindingException(
              "the list has %d elements, and an attribute path may take %d"
                  .formatted(length, MAX_ELEMENTS));
        }
        for (int left = length; left > 0; left--) {
          elements.add(slice());
        }
        yield Literals.list(elements);
      }
      case MAP, NIL, BINARY, EXTENSION -> slice();
    };
  }

  private Literal slice() throws IOException {
    int start = (int) reader.getTotalReadBytes();
    reader.skipValue();
    return Literals.msgpack(document.substring(start, (int) reader.getTotalReadBytes()));
  }

  private ValueType next() throws IOException {
    return reader.getNextFormat().getValueType();
  }
}
