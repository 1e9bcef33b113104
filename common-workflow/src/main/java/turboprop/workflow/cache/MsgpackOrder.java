package turboprop.workflow.cache;

import com.google.protobuf.ByteString;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.msgpack.core.MessagePack;
import org.msgpack.core.MessagePackException;
import org.msgpack.core.MessageUnpacker;
import org.msgpack.value.ValueType;

/** Sorts the entries of every map in a msgpack document. No value is encoded again. */
final class MsgpackOrder {
  /** Maps that lie deeper keep their order, which spares the stack. */
  private static final int MAX_DEPTH = 128;

  /** A larger map keeps its order, which spares the heap. */
  private static final int MAX_ENTRIES = 1_000_000;

  private record Entry(int start, int keyEnd, int end) {}

  private final byte[] sorted;
  private final MessageUnpacker reader;

  private MsgpackOrder(byte[] sorted, MessageUnpacker reader) {
    this.sorted = sorted;
    this.reader = reader;
  }

  /** What is not valid msgpack comes back as it is. */
  static ByteString sorted(ByteString document) {
    try (MessageUnpacker reader = MessagePack.newDefaultUnpacker(document.newInput())) {
      byte[] sorted = document.toByteArray();
      new MsgpackOrder(sorted, reader).sortValue(0);
      return ByteString.copyFrom(sorted);
    } catch (IOException | MessagePackException e) {
      return document;
    }
  }

  private void sortValue(int depth) throws IOException {
    ValueType type = reader.getNextFormat().getValueType();
    if (type == ValueType.ARRAY && depth < MAX_DEPTH) {
      for (int left = reader.unpackArrayHeader(); left > 0; left--) {
        sortValue(depth + 1);
      }
    } else if (type == ValueType.MAP && depth < MAX_DEPTH) {
      sortMap(reader.unpackMapHeader(), depth + 1);
    } else {
      reader.skipValue();
    }
  }

  private void sortMap(int size, int depth) throws IOException {
    if (size > MAX_ENTRIES) {
      reader.skipValue(size);
      reader.skipValue(size);
      return;
    }
    int first = position();
    List<Entry> entries = new ArrayList<>();
    for (int left = size; left > 0; left--) {
      int start = position();
      reader.skipValue();
      int keyEnd = position();
      sortValue(depth);
      entries.add(new Entry(start - first, keyEnd - first, position() - first));
    }
    byte[] body = Arrays.copyOfRange(sorted, first, position());
    entries.sort(
        (a, b) -> Arrays.compareUnsigned(body, a.start, a.keyEnd, body, b.start, b.keyEnd));
    ByteBuffer target = ByteBuffer.wrap(sorted, first, body.length);
    entries.forEach(entry -> target.put(body, entry.start, entry.end - entry.start));
  }

  private int position() {
    return (int) reader.getTotalReadBytes();
  }
}
