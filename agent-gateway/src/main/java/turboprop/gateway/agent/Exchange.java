package turboprop.gateway.agent;

import com.google.protobuf.Message;
import io.grpc.Attributes;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientStreamTracer;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.ArrayList;
import java.util.List;
import turboprop.gateway.agent.CallFailure.Reach;

/** One gRPC call: sends its messages, gathers at least one reply, and notes how far it got. */
final class Exchange<R extends Message> {
  /** Makes an endless stream of empty messages reach the limit too. */
  private static final int OVERHEAD_BYTES = 64;

  private final Call call;
  private final int maxReplyBytes;
  private final AgentChannel.Witness witness;
  private final UniEmitter<? super List<R>> result;
  private final long startNanos = System.nanoTime();
  private volatile Reach reach = Reach.NOT_SENT;
  private volatile boolean ended;

  Exchange(
      Call call,
      int maxReplyBytes,
      AgentChannel.Witness witness,
      UniEmitter<? super List<R>> result) {
    this.call = call;
    this.maxReplyBytes = maxReplyBytes;
    this.witness = witness;
    this.result = result;
  }

  <Q> void send(
      Channel channel, MethodDescriptor<Q, R> method, CallOptions options, List<Q> requests) {
    ClientCall<Q, R> stream =
        channel.newCall(method, options.withStreamTracerFactory(new Tracing()));
    stream.start(new Replies(stream), new Metadata());
    stream.request(2);
    requests.forEach(stream::sendMessage);
    stream.halfClose();
    result.onTermination(
        () -> {
          if (!ended) {
            stream.cancel("The attempt was stopped", null);
          }
        });
  }

  private void end(Status status, List<R> replies) {
    if (ended) {
      return;
    }
    ended = true;
    witness.ended(call, status.getCode(), System.nanoTime() - startNanos);
    if (status.isOk()) {
      result.complete(replies);
    } else {
      result.fail(new CallFailure(call, status, reach));
    }
  }

  private final class Replies extends ClientCall.Listener<R> {
    private final ClientCall<?, R> stream;
    private final List<R> replies = new ArrayList<>(1);
    private long bytes;

    Replies(ClientCall<?, R> stream) {
      this.stream = stream;
    }

    @Override
    public void onMessage(R reply) {
      bytes += reply.getSerializedSize() + OVERHEAD_BYTES;
      if (bytes <= maxReplyBytes) {
        replies.add(reply);
        stream.request(1);
      } else {
        String cause = "the reply is over the limit of " + maxReplyBytes + " bytes";
        stream.cancel(cause, null);
        end(Status.RESOURCE_EXHAUSTED.withDescription(cause), replies);
      }
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
      boolean empty = status.isOk() && replies.isEmpty();
      end(empty ? Status.INTERNAL.withDescription("the reply is empty") : status, replies);
    }
  }

  private final class Tracing extends ClientStreamTracer.Factory {
    @Override
    public ClientStreamTracer newClientStreamTracer(
        ClientStreamTracer.StreamInfo info, Metadata headers) {
      return new ClientStreamTracer() {
        @Override
        public void streamCreated(Attributes transport, Metadata sent) {
          reach = Reach.UNANSWERED;
        }

        @Override
        public void inboundTrailers(Metadata trailers) {
          reach = Reach.ANSWERED;
        }
      };
    }
  }
}
