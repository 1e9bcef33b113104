package turboprop.runtime.telemetry;

import com.google.protobuf.Timestamp;
import flyteidl.core.ExecutionError;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import turboprop.v1.ExecutionRef;

/**
 * A span whose start and end are both known. Its <i>part</i>, such as {@code node/n0}, names it
 * within the execution's trace, and any service can derive the span's id from that.
 */
public final class FinishedSpan {
  /** The part of the root span. */
  public static final String EXECUTION = "execution";

  private static final Pattern TRACEPARENT =
      Pattern.compile("(?!ff)[0-9a-f]{2}-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]{2}(-.*)?");

  record Link(String traceId, String spanId) {}

  final String service;
  final ExecutionRef execution;
  final String part;
  final Map<String, String> attributes = new LinkedHashMap<>();
  String name;
  String parent = EXECUTION;
  Instant start = Instant.EPOCH;
  Instant end = Instant.EPOCH;
  Optional<String> error = Optional.empty();
  Optional<Link> link = Optional.empty();

  public FinishedSpan(String service, ExecutionRef execution, String part) {
    this.service = service;
    this.execution = execution;
    this.part = part;
    this.name = part;
    with("turboprop.project", execution.getId().getProject());
    with("turboprop.domain", execution.getId().getDomain());
    with("turboprop.execution", execution.getId().getName());
    with("turboprop.cluster", execution.getCluster());
  }

  /** The part of a node, or of the execution for the empty id. */
  static String partOf(String nodeId) {
    return nodeId.isEmpty() ? EXECUTION : "node/" + nodeId;
  }

  public FinishedSpan named(String spanName) {
    name = spanName;
    return this;
  }

  FinishedSpan under(String nodeId) {
    parent = partOf(nodeId);
    return this;
  }

  /** The two times may come from different clocks, so an end before the start is moved up to it. */
  public FinishedSpan lasting(Timestamp from, Timestamp to) {
    start = Instant.ofEpochSecond(from.getSeconds(), from.getNanos());
    Instant until = Instant.ofEpochSecond(to.getSeconds(), to.getNanos());
    end = until.isBefore(start) ? start : until;
    return this;
  }

  /** An empty value is left out. */
  public FinishedSpan with(String key, String value) {
    if (!value.isEmpty()) {
      attributes.put(key, value);
    }
    return this;
  }

  /** Takes only the error's code: its message may hold a project's data. */
  public FinishedSpan ending(Enum<?> phase, ExecutionError cause) {
    if (phase.name().equals("FAILED") || phase.name().equals("TIMED_OUT")) {
      error = Optional.of(cause.getCode());
    }
    return with("turboprop.phase", phase.name());
  }

  /** Links to the node of another execution. */
  public FinishedSpan launchedBy(ExecutionRef other, String nodeId) {
    String uid = other.getUid();
    link = Optional.of(new Link(TraceIds.trace(uid), TraceIds.span(uid, partOf(nodeId))));
    return this;
  }

  /** Links to the span that a W3C {@code traceparent} header names. A malformed one is ignored. */
  public FinishedSpan calledBy(@Nullable String traceparent) {
    link =
        Optional.ofNullable(traceparent)
            .map(TRACEPARENT::matcher)
            .filter(Matcher::matches)
            .map(header -> new Link(header.group(1), header.group(2)));
    return this;
  }
}
