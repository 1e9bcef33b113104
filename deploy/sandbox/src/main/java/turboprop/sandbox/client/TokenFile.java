package turboprop.sandbox.client;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ClientInterceptors;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import turboprop.sandbox.Refusal;

/** Sends the bearer token that a file holds at each call, so a long run can outlast a token. */
record TokenFile(Path file) implements ClientInterceptor {
  private static final Metadata.Key<String> AUTHORIZATION =
      Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

  static Channel sentOn(Channel channel, @Nullable Path file) {
    return file == null ? channel : ClientInterceptors.intercept(channel, new TokenFile(file));
  }

  @Override
  public <Q, A> ClientCall<Q, A> interceptCall(
      MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
    var headers = new Metadata();
    headers.put(AUTHORIZATION, "Bearer " + token());
    return MetadataUtils.newAttachHeadersInterceptor(headers).interceptCall(method, options, next);
  }

  private String token() {
    try {
      String token = Files.readString(file).strip();
      if (!token.matches("\\p{Graph}+")) {
        throw new Refusal("%s must hold one token and nothing else".formatted(file));
      }
      return token;
    } catch (IOException e) {
      throw new Refusal("Cannot read a token from %s: %s".formatted(file, e));
    }
  }
}
