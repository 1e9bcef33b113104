package turboprop.admin.edge.http;

import io.vertx.core.buffer.Buffer;
import java.util.Optional;

/**
 * Holds the parts of a gRPC request back until a message is whole. The gRPC server copies all that
 * it has of a message with every part, so its time would grow with the square of the size.
 */
final class GrpcMessageBuffer {
  /** Each gRPC message starts with a compression flag and its length. */
  static final int PREFIX_BYTES = 5;

  private Buffer held = Buffer.buffer();

  /** The messages that this part completes, with their prefixes. */
  Optional<Buffer> add(Buffer part) {
    Buffer all = held.appendBuffer(part);
    int end = 0;
    while (all.length() - end >= PREFIX_BYTES
        && all.length() - end - PREFIX_BYTES >= all.getUnsignedInt(end + 1)) {
      end += PREFIX_BYTES + all.getInt(end + 1);
    }
    held = end == 0 ? all : all.getBuffer(end, all.length());
    return end == 0 ? Optional.empty() : Optional.of(all.slice(0, end));
  }

  void clear() {
    held = Buffer.buffer();
  }
}
