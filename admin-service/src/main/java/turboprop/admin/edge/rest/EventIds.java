package turboprop.admin.edge.rest;

import com.google.protobuf.Message;
import java.util.OptionalLong;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.v1.LogChunk;
import turboprop.v1.ReadLogRequest;
import turboprop.v1.Transition;
import turboprop.v1.WatchExecutionRequest;

/** The ids of server-sent events, and how a stream resumes from {@code Last-Event-ID}. */
final class EventIds {
  private EventIds() {}

  static OptionalLong of(Message reply) {
    if (reply instanceof Transition transition) {
      return OptionalLong.of(transition.getSequence());
    }
    return reply instanceof LogChunk chunk ? OptionalLong.of(chunk.getEnd()) : OptionalLong.empty();
  }

  static void resume(Message.Builder request, String lastEventId) {
    if (request instanceof WatchExecutionRequest.Builder watch) {
      watch.setFromSequence(number(lastEventId) + 1);
    } else if (request instanceof ReadLogRequest.Builder log) {
      log.setOffset(number(lastEventId));
    }
  }

  private static long number(String id) {
    if (!id.matches("[0-9]{1,18}")) {
      throw new InvalidRequest(
          "Cannot resume: Last-Event-ID must be the id of an event, got '%s'".formatted(id));
    }
    return Long.parseLong(id);
  }
}
