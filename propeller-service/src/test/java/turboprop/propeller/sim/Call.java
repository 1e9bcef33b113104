package turboprop.propeller.sim;

import flyteidl.core.NodeMetadata;
import flyteidl.core.RetryStrategy;
import java.time.Duration;
import java.util.List;
import turboprop.workflow.Times;

/** A node of a {@link Flow}. */
public record Call(String id, Op op, Ref x, List<String> after, NodeMetadata metadata) {
  public static Call of(String id, Op op) {
    return new Call(id, op, Ref.INPUT, List.of(), NodeMetadata.getDefaultInstance());
  }

  /** A node that runs a plain task of the same name. */
  public static Call task(String id) {
    return of(id, new Op.Task(id));
  }

  public Call on(Ref value) {
    return new Call(id, op, value, after, metadata);
  }

  public Call on(String node) {
    return on(new Ref.Output(node));
  }

  public Call behind(String node) {
    return new Call(id, op, x, List.of(node), metadata);
  }

  public Call retries(int retries) {
    return with(
        NodeMetadata.newBuilder().setRetries(RetryStrategy.newBuilder().setRetries(retries)));
  }

  public Call timeout(Duration timeout) {
    return with(NodeMetadata.newBuilder().setTimeout(Times.proto(timeout)));
  }

  public Call with(NodeMetadata.Builder more) {
    return new Call(id, op, x, after, metadata.toBuilder().mergeFrom(more.build()).build());
  }
}
