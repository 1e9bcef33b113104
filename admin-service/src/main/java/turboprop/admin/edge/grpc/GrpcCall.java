package turboprop.admin.edge.grpc;

import com.google.protobuf.Message;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import io.grpc.protobuf.StatusProto;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.util.Objects;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.ErrorStatuses;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.edge.http.RequestFilter;

/**
 * One gRPC call. It asks the handler for a reply only when the connection can take one. All state
 * belongs to the call's event loop.
 */
final class GrpcCall<R extends Message> extends ServerCall.Listener<byte[]> {
  private final Rpc<?, R> rpc;
  private final ServerCall<byte[], R> call;
  private final Caller caller;
  private final Context context = Vertx.currentContext();

  private byte @Nullable [] request;
  private Flow.@Nullable Subscription replies;
  private boolean awaitingReply;
  private boolean headersSent;
  private boolean over;

  GrpcCall(Rpc<?, R> rpc, ServerCall<byte[], R> call, Caller caller) {
    this.caller = caller;
    this.rpc = rpc;
    this.call = call;
  }

  @Override
  public void onMessage(byte[] message) {
    request = message;
  }

  @Override
  public void onHalfClose() {
    if (request == null) {
      onFailure(new InvalidRequest("The call carries no request"));
      return;
    }
    RequestFilter.onGrpcCallEnd(this::onCancel);
    rpc.call(request, caller)
        .subscribe()
        .with(this::onSubscribe, this::onItem, this::onFailure, this::onCompletion);
    request = null;
  }

  @Override
  public void onReady() {
    requestReply();
  }

  @Override
  public void onCancel() {
    onEventLoop(
        () -> {
          over = true;
          // A unary handler runs to its end, so that a timeout cannot cut a change in half.
          if (replies != null && isStreaming()) {
            replies.cancel();
          }
        });
  }

  private void onSubscribe(Flow.Subscription subscription) {
    onEventLoop(
        () -> {
          replies = subscription;
          requestReply();
        });
  }

  private void onItem(R reply) {
    onEventLoop(
        () -> {
          if (!headersSent) {
            headersSent = true;
            call.sendHeaders(new Metadata());
          }
          call.sendMessage(reply);
          awaitingReply = false;
          requestReply();
        });
  }

  private void onFailure(Throwable failure) {
    var status =
        ErrorStatuses.of(Objects.requireNonNull(rpc.method().getBareMethodName()), failure);
    // Go clients take the message from the trailer with the details, where there is one.
    var trailers =
        status.getDetailsCount() == 0
            ? new Metadata()
            : StatusProto.toStatusRuntimeException(status).getTrailers();
    close(Status.fromCodeValue(status.getCode()).withDescription(status.getMessage()), trailers);
  }

  private void onCompletion() {
    close(Status.OK, new Metadata());
  }

  private void requestReply() {
    if (replies != null && !awaitingReply && !over && (!isStreaming() || call.isReady())) {
      awaitingReply = true;
      replies.request(1);
    }
  }

  private boolean isStreaming() {
    return !rpc.method().getType().serverSendsOneMessage();
  }

  private void close(Status status, @Nullable Metadata trailers) {
    onEventLoop(
        () -> {
          over = true;
          call.close(status, trailers);
        });
  }

  /** Always queues, which keeps signals in order and a synchronous source off the stack. */
  private void onEventLoop(Runnable step) {
    context.runOnContext(
        ignored -> {
          if (!over) {
            step.run();
          }
        });
  }
}
