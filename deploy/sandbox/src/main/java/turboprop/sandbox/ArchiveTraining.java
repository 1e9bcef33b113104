package turboprop.sandbox;

import flyteidl.service.AdminServiceGrpc;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCalls;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import turboprop.v1.TurbopropServiceGrpc;

/**
 * Runs the client commands against a stub server, so that the JVM loads what they need. The
 * launcher has those classes archived, and commands then start without reading and verifying them.
 */
public final class ArchiveTraining {
  private static final List<String> COMMANDS =
      List.of(
          "executions",
          "executions -o json",
          "watch e",
          "events e",
          "events e -o json",
          "logs e",
          "explain e",
          "clusters",
          "agents",
          "schedules",
          "watch --help");

  private ArchiveTraining() {}

  public static void main(String... arguments) throws IOException {
    Main.silenceLogging();
    Server server =
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
            .addService(blank(AdminServiceGrpc.getServiceDescriptor()))
            .addService(blank(TurbopropServiceGrpc.getServiceDescriptor()))
            .build()
            .start();
    for (String command : COMMANDS) {
      String line = command + " --endpoint localhost:" + server.getPort();
      Main.commandLine().execute(line.split(" ", -1));
    }
    System.exit(0);
  }

  private static ServerServiceDefinition blank(ServiceDescriptor service) {
    var definition = ServerServiceDefinition.builder(service);
    service.getMethods().forEach(method -> definition.addMethod(blank(method)));
    return definition.build();
  }

  /** Answers with one empty message. */
  private static <Q, R> ServerMethodDefinition<Q, R> blank(MethodDescriptor<Q, R> method) {
    return ServerMethodDefinition.create(
        method,
        ServerCalls.<Q, R>asyncUnaryCall(
            (request, answers) -> {
              answers.onNext(method.parseResponse(InputStream.nullInputStream()));
              answers.onCompleted();
            }));
  }
}
