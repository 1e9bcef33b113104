package turboprop.admin.edge.grpc;

import com.google.protobuf.Message;
import io.grpc.MethodDescriptor;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.function.Supplier;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.MessageParser;
import turboprop.admin.base.api.RpcProvider;

/** One RPC and the bean method that answers it, on any transport. A unary one yields one reply. */
public record Rpc<Q extends Message, R extends Message>(
    MethodDescriptor<Q, R> method, RpcProvider bean, Method handler, RpcAuthorizer authorizer) {

  /** Answers a serialized request. Every failure, even one to parse, arrives in the stream. */
  public Multi<R> call(byte[] request, Caller caller) {
    return Multi.createFrom()
        .deferred(() -> call(MessageParser.parseRequest(prototype(), request), caller));
  }

  /** A stream sends nothing after the caller's token has expired. */
  public Multi<R> call(Q request, Caller caller) {
    Multi<R> replies = Multi.createFrom().deferred(() -> authorized(request, caller));
    return method.getType().serverSendsOneMessage()
        ? replies
        : replies.invoke(caller::requireUnexpired);
  }

  /** An empty message of the request's type. */
  public Q prototype() {
    var marshaller = (MethodDescriptor.PrototypeMarshaller<Q>) method.getRequestMarshaller();
    return Objects.requireNonNull(marshaller.getMessagePrototype());
  }

  private Multi<R> authorized(Q request, Caller caller) {
    String name = method.getFullMethodName();
    authorizer.check(name, request, caller.identity());
    Supplier<Multi<R>> answer = () -> caller.calls(() -> invoke(request));
    return authorizer
        .storedCheck(name, request, caller.identity())
        .map(check -> check.onItem().transformToMulti(passed -> answer.get()))
        .orElseGet(answer);
  }

  @SuppressWarnings("unchecked") // The generated signature fixes the type of the replies.
  private Multi<R> invoke(Q request) {
    try {
      Object replies = handler.invoke(bean, request);
      return replies instanceof Uni<?> one ? (Multi<R>) one.toMulti() : (Multi<R>) replies;
    } catch (ReflectiveOperationException e) {
      return Multi.createFrom().failure(Objects.requireNonNullElse(e.getCause(), e));
    }
  }
}
