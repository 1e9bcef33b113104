package turboprop.admin.api;

import com.google.protobuf.Message;
import io.grpc.MethodDescriptor;
import io.smallrye.mutiny.Multi;
import java.util.function.BiFunction;

/** One method and its handler, whatever the transport. A unary method yields one reply. */
public record Rpc<Q extends Message, R extends Message>(
    MethodDescriptor<Q, R> method, BiFunction<Q, Caller, Multi<R>> handler) {

  /** Answers a serialized request. Every failure, even one to parse, arrives in the stream. */
  public Multi<R> call(byte[] request, Caller caller) {
    return Multi.createFrom().deferred(() -> handler.apply(parse(request), caller));
  }

  private Q parse(byte[] request) {
    var marshaller = (MethodDescriptor.PrototypeMarshaller<Q>) method.getRequestMarshaller();
    return Messages.parseRequest(marshaller.getMessagePrototype(), request);
  }
}
