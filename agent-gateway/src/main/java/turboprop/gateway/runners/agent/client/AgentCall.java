package turboprop.gateway.runners.agent.client;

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
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.runners.agent.client.CallFailure.Reach;

/**
 * One gRPC call: sends its messages, gathers at least one reply, and notes how far it got. gRPC
 * delivers replies and their sizes on the deployment's thread.
 */
final class AgentCall<R> extends ClientCall.Listener<R> {
  /** Counted for each message, so that an endless stream of empty ones reaches the limit too. */
  private static final int OVERHEAD_BYTES = 64;

  private final AgentMethod call;
  private final ReplyBudget.CallShare share;
  private final AgentChannel.CallListener callListener;
  private final UniEmitter<? super List<R>> result;
  private final List<R> replies = new ArrayList<>(1);
  private final long startNanos = System.nanoTime();
  private volatile @Nullable ClientCall<?, R> stream;
  private volatile Reach reach = Reach.NOT_SENT;
  private volatile boolean closed;
  private @Nullable Status refusal;

  AgentCall(
      AgentMethod call,
      ReplyBudget budget,
      AgentChannel.CallListener callListener,
      UniEmitter<? super List<R>> result) {
    this.call = call;
    this.share = budget.new CallShare();
    this.callListener = callListener;
    this.result = result;
  }

  <Q> void send(
      Channel channel, MethodDescriptor<Q, R> method, CallOptions options, List<Q> requests) {
    ClientCall<Q, R> opened =
        channel.newCall(method, options.withStreamTracerFactory(new Tracing()));
    stream = opened;
    opened.start(this, new Metadata());
    opened.request(2);
    requests.forEach(opened::sendMessage);
    opened.halfClose();
    result.onTermination(() -> cancel("The attempt was stopped"));
  }

  @Override
  public void onMessage(R reply) {
    count(OVERHEAD_BYTES);
    if (refusal == null) {
      replies.add(reply);
      Objects.requireNonNull(stream).request(1);
    }
  }

  @Override
  public void onClose(Status given, Metadata trailers) {
    closed = true;
    share.release();
    Status status = Objects.requireNonNullElse(refusal, given);
    if (status.isOk() && replies.isEmpty()) {
      status = Status.INTERNAL.withDescription("the reply is empty");
    }
    callListener.ended(call, status.getCode(), System.nanoTime() - startNanos);
    if (status.isOk()) {
      result.complete(replies);
    } else {
      result.fail(new CallFailure(call, status, reach));
    }
  }

  private void count(long bytes) {
    if (!closed && refusal == null) {
      share.grow(bytes).ifPresent(this::refuse);
    }
  }

  private void refuse(String cause) {
    refusal = Status.RESOURCE_EXHAUSTED.withDescription(cause);
    share.release();
    replies.clear();
    cancel(cause);
  }

  private void cancel(String cause) {
    if (!closed) {
      Objects.requireNonNull(stream).cancel(cause, null);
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
        public void inboundWireSize(long bytes) {
          count(bytes);
        }

        @Override
        public void inboundTrailers(Metadata trailers) {
          reach = Reach.ANSWERED;
        }
      };
    }
  }
}
