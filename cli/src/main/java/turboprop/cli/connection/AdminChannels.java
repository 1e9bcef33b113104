package turboprop.cli.connection;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Message;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.PrototypeMarshaller;
import io.grpc.TlsChannelCredentials;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.MetadataUtils;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import turboprop.cli.CommandException;
import turboprop.cli.connection.ClientConfig.ClientSetting;
import turboprop.workflow.Protos;

/** Opens channels to an admin. Whoever opens one shuts it down. */
public final class AdminChannels {
  static final String TOKEN_VARIABLE = "TURBOPROP_TOKEN";

  private static final int MAX_ANSWER_BYTES = 64 << 20;

  /** Pings detect a dead connection. gRPC servers usually refuse more frequent ones. */
  private static final int KEEP_ALIVE_MINUTES = 5;

  private static final Metadata.Key<String> AUTHORIZATION =
      Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

  private AdminChannels() {}

  /**
   * Signs in with the user's own credentials. A client secret is used only for the endpoint that
   * Flyte's client configuration names, because another server could name itself as the token
   * endpoint and so obtain the secret.
   */
  static ManagedChannel open(AdminEndpoint endpoint, ClientConfig config) {
    boolean isConfigured =
        config.get(ClientSetting.URL).isPresent() && AdminEndpoint.of(config).equals(endpoint);
    Optional<TrustedCertificates> trust =
        config
            .get(ClientSetting.CA_CERT_FILE_PATH)
            .filter(file -> isConfigured && endpoint.tls())
            .map(file -> TrustedCertificates.in(Path.of(file)));
    Optional<Supplier<String>> token = config.variable(TOKEN_VARIABLE).map(given -> () -> given);
    if (token.isEmpty() && isConfigured && ClientCredentials.areChosenIn(config)) {
      ManagedChannel anonymous = open(endpoint, trust, Optional.empty());
      try {
        token = ClientCredentials.at(anonymous, config, trust).map(grant -> grant::token);
      } finally {
        anonymous.shutdownNow();
      }
    }
    return open(endpoint, trust, token);
  }

  /** The token is asked for on each call. Without {@code trust}, the JVM's roots are trusted. */
  public static ManagedChannel open(
      AdminEndpoint endpoint,
      Optional<TrustedCertificates> trust,
      Optional<Supplier<String>> token) {
    var tls = TlsChannelCredentials.newBuilder();
    trust.ifPresent(roots -> tls.trustManager(roots.managers().getTrustManagers()));
    var credentials = endpoint.tls() ? tls.build() : InsecureChannelCredentials.create();
    try {
      var builder = NettyChannelBuilder.forTarget("dns:///" + endpoint, credentials);
      token.ifPresent(source -> builder.intercept(new BearerToken(source)));
      return builder
          .maxInboundMessageSize(MAX_ANSWER_BYTES)
          .keepAliveTime(KEEP_ALIVE_MINUTES, TimeUnit.MINUTES)
          .build();
    } catch (IllegalArgumentException e) {
      throw new CommandException("The endpoint must be HOST:PORT, got '%s'".formatted(endpoint));
    }
  }

  /** The same method, for answers that nest deeper than protobuf reads by default. */
  public static <Q, R extends Message> MethodDescriptor<Q, R> withDeepAnswers(
      MethodDescriptor<Q, R> method) {
    R prototype = ((PrototypeMarshaller<R>) method.getResponseMarshaller()).getMessagePrototype();
    var answers =
        ProtoUtils.marshallerWithRecursionLimit(requireNonNull(prototype), Protos.MAX_DEPTH);
    return method.toBuilder(method.getRequestMarshaller(), answers).build();
  }

  private record BearerToken(Supplier<String> source) implements ClientInterceptor {
    @Override
    public <Q, R> ClientCall<Q, R> interceptCall(
        MethodDescriptor<Q, R> method, CallOptions options, Channel next) {
      String token = source.get().strip();
      if (!token.matches("[!-~]+")) {
        throw new CommandException("The token must be one word, without 'Bearer' before it");
      }
      Metadata headers = new Metadata();
      headers.put(AUTHORIZATION, "Bearer " + token);
      return MetadataUtils.newAttachHeadersInterceptor(headers)
          .interceptCall(method, options, next);
    }
  }
}
