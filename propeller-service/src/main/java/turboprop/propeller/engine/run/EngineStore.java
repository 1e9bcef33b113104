package turboprop.propeller.engine.run;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.LiteralMap;
import java.util.function.Supplier;
import turboprop.propeller.engine.plan.WorkflowPlan;
import turboprop.runtime.machine.Records;
import turboprop.v1.BlobRef;
import turboprop.v1.Data;
import turboprop.workflow.Protos;

/**
 * What a {@link BlobJob} can use: the blob store and a few metrics. Calls may block, so code on the
 * partition's thread never gets the real store. Blobs do not change, so an implementation may cache
 * what it has parsed.
 */
public interface EngineStore {
  /** A temporary failure of the store. The whole job is tried again. */
  final class Unavailable extends RuntimeException {
    public Unavailable(Throwable cause) {
      super(cause.getMessage(), cause);
    }
  }

  /** The blob does not exist, or its URI is one that the store cannot hold. */
  final class Missing extends RuntimeException {
    public Missing(String message) {
      super(message);
    }
  }

  /** The blob cannot be decoded. */
  final class Corrupt extends RuntimeException {
    public Corrupt(String uri, InvalidProtocolBufferException cause) {
      super("Cannot decode " + uri + ": " + cause.getMessage(), cause);
    }
  }

  /** The parts of a job that have a timer metric. */
  enum Activity {
    BUILD_DYNAMIC_WORKFLOW,
    RETRIEVE_DYNAMIC_SPEC,
    DYNAMIC_WORKFLOW_CACHE_HIT
  }

  /** How large one value may be, so that it leaves room in memory for other executions. */
  record SizeLimit(long bytes, long parts) {}

  default SizeLimit sizeLimit() {
    return new SizeLimit(Long.MAX_VALUE, Long.MAX_VALUE);
  }

  ByteString read(String uri);

  /** The blob is durable when this returns. */
  BlobRef write(ByteString content);

  default BlobRef write(MessageLite content) {
    return write(content.toByteString());
  }

  /** Like {@link #write}, for a blob that tasks read. It lies under the execution's prefix. */
  default BlobRef writeForTasks(String metadataPrefix, MessageLite content) {
    return write(content);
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

  default WorkflowPlan plan(BlobRef closure) {
    return new WorkflowPlan(parse(CompiledWorkflowClosure.parser(), closure.getUri()));
  }

  default LiteralMap values(BlobRef blob) {
    return parse(LiteralMap.parser(), blob.getUri());
  }

  default LiteralMap open(Data data) {
    return data.hasBlob() ? values(data.getBlob()) : data.getInline();
  }

  /** Keeps the values inline if they are small, and writes them to a blob otherwise. */
  default Data toData(LiteralMap values) {
    Data.Builder data = Data.newBuilder();
    return Records.fitsInline(values)
        ? data.setInline(values).build()
        : data.setBlob(write(values)).build();
  }
}
