package turboprop.admin.base.api;

import com.google.protobuf.Message;
import com.google.protobuf.UnsafeByteOperations;
import java.io.IOException;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.ResourceExhausted;
import turboprop.runtime.config.HeapLimits;
import turboprop.workflow.Protos;

/** Parses requests that nest deeper than protobuf's default allows: a branch costs four levels. */
public final class MessageParser {
  // Lower than the limit for stored messages, which wrap parts of a request in a few more levels.
  public static final int MAX_REQUEST_DEPTH = Protos.MAX_DEPTH - 20;

  private MessageParser() {}

  @SuppressWarnings("unchecked") // A message's parser yields messages of the same class.
  public static <M extends Message> M parseRequest(M prototype, byte[] bytes) {
    if (bytes.length > HeapLimits.REQUEST_BYTES) {
      throw tooLarge(HeapLimits.REQUEST_BYTES);
    }
    String name = prototype.getDescriptorForType().getName();
    try {
      return (M)
          Protos.parse(
              prototype.getParserForType(),
              UnsafeByteOperations.unsafeWrap(bytes),
              MAX_REQUEST_DEPTH,
              HeapLimits.PARTS);
    } catch (Protos.TooManyParts e) {
      throw new ResourceExhausted("Cannot read the %s: %s".formatted(name, e.getMessage()));
    } catch (IOException e) {
      throw new InvalidRequest(
          "Cannot read the %s: it is malformed, or its messages nest more than %d deep"
              .formatted(name, MAX_REQUEST_DEPTH));
    }
  }

  public static ResourceExhausted tooLarge(int limit) {
    return new ResourceExhausted(
        "Cannot read the request: it is over the limit of %d bytes".formatted(limit));
  }
}
