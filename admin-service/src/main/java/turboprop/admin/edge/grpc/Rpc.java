package turboprop.admin.edge.grpc;

import com.google.protobuf.Message;
import io.grpc.MethodDescriptor;
import io.smallrye.mutiny.Multi;
import java.util.Objects;
import java.util.function.BiFunction;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.MessageParser;

/** One method and its handler, whatever the transport. A unary method yields one reply. */
public record Rpc<Q extends Message, R extends Message>(
    MethodDescriptor<Q, R> method, BiFunction<Q, Caller, Multi<R>> handler) {

  /** Answers a serialized request. Every failure, even one to parse, arrives in the stream. */
  public Multi<R> call(byte[] request, Caller caller) {
    return Multi.createFrom()
        .deferred(() -> call(MessageParser.parseRequest(prototype(), request), caller));
  }

  /** A stream sends nothing after the caller's token has expired. */
  public Multi<R> call(Q request, Caller caller) {
    Multi<R> replies = Multi.createFrom().deferred(() -> handler.apply(request, caller));
    return method.getType().serverSendsOneMessage()
        ? replies
        : replies.invoke(caller::requireUnexpired);
  }

  /** An empty request. */
  public Q prototype() {
    var marshaller = (MethodDescriptor.PrototypeMarshaller<Q>) method.getRequestMarshaller();
    return Objects.requireNonNull(marshaller.getMessagePrototype());
  }
}
