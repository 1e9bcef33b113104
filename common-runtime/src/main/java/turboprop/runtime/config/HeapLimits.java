package turboprop.runtime.config;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import turboprop.workflow.Protos;

/** Size limits, as shares of this process's heap, so that no single input can exhaust it. */
public final class HeapLimits {
  public static final int MIB = 1024 * 1024;

  private static final long HEAP = Runtime.getRuntime().maxMemory();

  /** One blob. It is in memory twice, as bytes and as a parsed message. */
  public static final int OBJECT_BYTES = share(4, 2047);

  /** One API request. It is copied several times between the socket and the store. */
  public static final int REQUEST_BYTES = share(12, 128);

  public static final int ALL_REQUESTS_BYTES = share(8, 2047);

  /** The inputs of all running calls to one agent. Parsing can multiply their size. */
  public static final int CALL_INPUT_BYTES = share(32, 2047);

  /** The parts of one parsed message. Two bytes on the wire can become a 50-byte object. */
  public static final long PARTS = HEAP / 160;

  private HeapLimits() {}

  /** Parses bytes from a user or a task, refusing more than {@link #PARTS} parts. */
  public static <T> T parse(Parser<T> parser, ByteString bytes)
      throws InvalidProtocolBufferException {
    return Protos.parse(parser, bytes, Protos.MAX_DEPTH, PARTS);
  }

  private static int share(int divisor, int mostMib) {
    return (int) Math.min(HEAP / divisor / MIB, mostMib) * MIB;
  }
}
