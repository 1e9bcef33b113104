package turboprop.runtime.config;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import turboprop.workflow.Protos;

/** How large one thing may be, so that handling it leaves room in this process for all the rest. */
public final class HeapLimits {
  public static final int MIB = 1024 * 1024;

  private static final long HEAP = Runtime.getRuntime().maxMemory();

  /** It is held as bytes and as a message at once. */
  public static final int OBJECT_BYTES = share(4, 2047);

  /** It is copied several times between the socket and the store. */
  public static final int REQUEST_BYTES = share(12, 128);

  public static final int ALL_REQUESTS_BYTES = share(8, 2047);

  /** What the calls to one agent may have read at once. Parsed, it can be many times as much. */
  public static final int CALL_INPUT_BYTES = share(32, 2047);

  /** Two bytes on the wire can become an object of fifty. */
  public static final long PARTS = HEAP / 160;

  private HeapLimits() {}

  /**
   * For bytes that a user or a task wrote, which may hold more parts than the heap has room for.
   */
  public static <T> T parse(Parser<T> parser, ByteString bytes)
      throws InvalidProtocolBufferException {
    return Protos.parse(parser, bytes, Protos.MAX_DEPTH, PARTS);
  }

  private static int share(int divisor, int mostMib) {
    return (int) Math.min(HEAP / divisor / MIB, mostMib) * MIB;
  }
}
