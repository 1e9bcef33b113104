package turboprop.propeller.engine;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.LiteralMap;
import java.util.function.Supplier;
import turboprop.propeller.engine.plan.Plan;
import turboprop.runtime.machine.Records;
import turboprop.v1.BlobRef;
import turboprop.v1.Data;
import turboprop.workflow.Protos;

/**
 * The outside world as an {@link Errand} sees it: the blob store, and a few meters. Calls may
 * block, so a decision never holds a real one. Blobs do not change, so an implementation may cache
 * what it has parsed.
 */
public interface Store {
  /** The store failed for a reason that may pass. The whole errand is tried again. */
  final class Unavailable extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Unavailable(Throwable cause) {
      super(cause.getMessage(), cause);
    }
  }

  /** The blob does not exist, or cannot: it lies outside the store, or something is in its way. */
  final class Missing extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Missing(String message) {
      super(message);
    }
  }

  /** The blob is not what it should be. */
  final class Corrupt extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Corrupt(String uri, InvalidProtocolBufferException cause) {
      super("Cannot decode " + uri + ": " + cause.getMessage(), cause);
    }
  }

  /** The parts of an errand whose duration operators can see. */
  enum Activity {
    BUILD_DYNAMIC_WORKFLOW,
    RETRIEVE_DYNAMIC_SPEC,
    DYNAMIC_WORKFLOW_CACHE_HIT
  }

  /** How large one value may be, so that it leaves room in memory for other executions. */
  record Room(long bytes, long parts) {}

  default Room room() {
    return new Room(Long.MAX_VALUE, Long.MAX_VALUE);
  }

  ByteString read(String uri);

  /** The blob is durable when this returns. */
  BlobRef write(ByteString content);

  default BlobRef write(MessageLite content) {
    return write(content.toByteString());
  }

  /** Only work that succeeds is measured. */
  default <T> T timed(Activity activity, Supplier<T> work) {
    return work.get();
  }

  /** The copy of a compiled dynamic graph could not be stored or read. */
  default void copyFailed(RuntimeException cause) {}

  /** An attempt got its slot later than its execution's queueing budget allowed. */
  default void budgetOverrun() {}

  default <T> T parse(Parser<T> parser, String uri) {
    try {
      return Protos.parse(parser, read(uri));
    } catch (InvalidProtocolBufferException e) {
      throw new Corrupt(uri, e);
    }
  }

  default Plan plan(BlobRef closure) {
    return new Plan(parse(CompiledWorkflowClosure.parser(), closure.getUri()));
  }

  default LiteralMap values(BlobRef blob) {
    return parse(LiteralMap.parser(), blob.getUri());
  }

  default LiteralMap open(Data data) {
    return data.hasBlob() ? values(data.getBlob()) : data.getInline();
  }

  /** The values inline if they are small, and stored otherwise. */
  default Data carry(LiteralMap values) {
    Data.Builder data = Data.newBuilder();
    return Records.fitsInline(values)
        ? data.setInline(values).build()
        : data.setBlob(write(values)).build();
  }
}
