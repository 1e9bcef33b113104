package turboprop.admin.edge.grpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.StringValue;
import io.grpc.CallOptions;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.quarkus.grpc.GrpcService;
import io.quarkus.test.junit.QuarkusTest;
import io.smallrye.mutiny.Multi;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.mutiny.core.Vertx;
import io.vertx.mutiny.core.buffer.Buffer;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.testing.AdminClient;

@QuarkusTest
class StreamingTest {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final int REPLIES = 2000;
  private static final MethodDescriptor<StringValue, StringValue> FLOOD =
      MethodDescriptor.newBuilder(
              ProtoUtils.marshaller(StringValue.getDefaultInstance()),
              ProtoUtils.marshaller(StringValue.getDefaultInstance()))
          .setType(MethodDescriptor.MethodType.SERVER_STREAMING)
          .setFullMethodName("test.Source/Flood")
          .build();

  @Singleton
  static class Source implements RpcProvider {
    final AtomicInteger produced = new AtomicInteger();
    final AtomicInteger cancelled = new AtomicInteger();

    @Override
    public ServerServiceDefinition bindService() {
      return ServerServiceDefinition.builder("test.Source")
          .addMethod(FLOOD, (call, headers) -> new ServerCall.Listener<>() {})
          .build();
    }

    public Multi<StringValue> flood(StringValue request) {
      var reply = StringValue.of("x".repeat(50_000));
      return Multi.createFrom()
          .range(0, REPLIES)
          .invoke(produced::set)
          .map(i -> reply)
          .onCancellation()
          .invoke(() -> cancelled.addAndGet(1));
    }
  }

  @GrpcService
  static class SourceService extends GrpcServices.FromTable {
    SourceService(RpcTable table) {
      super(table, new ServiceDescriptor("test.Source", FLOOD));
    }
  }

  @Inject AdminClient client;
  @Inject Source source;
  @Inject Vertx vertx;

  @Test
  void aSourceRunsOnlyAsFarAheadAsTheConnectionHolds() {
    int cancelled = source.cancelled.get();
    var call = client.channel().newCall(FLOOD, CallOptions.DEFAULT);
    var replies = ClientCalls.blockingServerStreamingCall(call, StringValue.getDefaultInstance());
    for (int i = 0; i < 200; i++) {
      assertThat(replies.next().getValue().length()).isEqualTo(50_000);
    }
    call.cancel("enough", null);

    await().atMost(TIMEOUT).until(() -> source.cancelled.get() == cancelled + 1);
    assertThat(source.produced.get()).isBetween(199, REPLIES / 2);
  }

  @Test
  void aConnectionThatDropsCancelsTheSource() {
    int cancelled = source.cancelled.get();
    var http =
        vertx.createHttpClient(
            new HttpClientOptions()
                .setProtocolVersion(HttpVersion.HTTP_2)
                .setHttp2ClearTextUpgrade(false));
    byte[] emptyMessage = new byte[5];
    http.request(HttpMethod.POST, client.port(), "127.0.0.1", "/" + FLOOD.getFullMethodName())
        .chain(
            request ->
                request
                    .putHeader("content-type", "application/grpc")
                    .send(Buffer.buffer(emptyMessage)))
        .invoke(response -> response.pause().exceptionHandler(dropped -> {}))
        .await()
        .atMost(TIMEOUT);
    http.close().await().atMost(TIMEOUT);

    await().atMost(TIMEOUT).until(() -> source.cancelled.get() == cancelled + 1);
  }
}
