package turboprop.admin.edge.grpc;

import com.google.protobuf.Message;
import flyteidl.service.AdminServiceGrpc;
import flyteidl.service.AuthMetadataServiceGrpc;
import flyteidl.service.DataProxyServiceGrpc;
import flyteidl.service.IdentityServiceGrpc;
import flyteidl.service.SignalServiceGrpc;
import io.grpc.BindableService;
import io.grpc.MethodDescriptor;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.quarkus.grpc.GrpcService;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import turboprop.admin.edge.http.RequestFilter;
import turboprop.runtime.config.HeapLimits;
import turboprop.v1.TurbopropServiceGrpc;

/** Gives Quarkus one gRPC service for each in the protos, filled from the {@link RpcTable}. */
final class GrpcServices {
  private GrpcServices() {}

  @GrpcService
  static class Admin extends FromTable {
    Admin(RpcTable table) {
      super(table, AdminServiceGrpc.getServiceDescriptor());
    }
  }

  @GrpcService
  static class DataProxy extends FromTable {
    DataProxy(RpcTable table) {
      super(table, DataProxyServiceGrpc.getServiceDescriptor());
    }
  }

  @GrpcService
  static class Signals extends FromTable {
    Signals(RpcTable table) {
      super(table, SignalServiceGrpc.getServiceDescriptor());
    }
  }

  @GrpcService
  static class AuthMetadata extends FromTable {
    AuthMetadata(RpcTable table) {
      super(table, AuthMetadataServiceGrpc.getServiceDescriptor());
    }
  }

  @GrpcService
  static class Identities extends FromTable {
    Identities(RpcTable table) {
      super(table, IdentityServiceGrpc.getServiceDescriptor());
    }
  }

  @GrpcService
  static class Turboprop extends FromTable {
    Turboprop(RpcTable table) {
      super(table, TurbopropServiceGrpc.getServiceDescriptor());
    }
  }

  abstract static class FromTable implements BindableService {
    private final RpcTable table;
    private final ServiceDescriptor service;

    FromTable(RpcTable table, ServiceDescriptor service) {
      this.table = table;
      this.service = service;
    }

    @Override
    public ServerServiceDefinition bindService() {
      List<ServerMethodDefinition<byte[], ?>> methods =
          service.getMethods().stream()
              .flatMap(method -> table.find(method.getFullMethodName()).stream())
              .<ServerMethodDefinition<byte[], ?>>map(GrpcServices::serve)
              .toList();
      var descriptor =
          ServiceDescriptor.newBuilder(service.getName())
              .setSchemaDescriptor(service.getSchemaDescriptor());
      methods.forEach(method -> descriptor.addMethod(method.getMethodDescriptor()));
      var definition = ServerServiceDefinition.builder(descriptor.build());
      methods.forEach(definition::addMethod);
      return definition.build();
    }
  }

  private static <R extends Message> ServerMethodDefinition<byte[], R> serve(Rpc<?, R> rpc) {
    return ServerMethodDefinition.create(
        rpc.method().toBuilder(new Unparsed(), rpc.method().getResponseMarshaller()).build(),
        (call, headers) -> {
          call.request(2); // The end of the client's stream counts as a second message.
          return new GrpcCall<>(rpc, call, RequestFilter.caller());
        });
  }

  /** Leaves parsing to {@link Rpc}, where a bad request gets a status like any other mistake. */
  private static final class Unparsed implements MethodDescriptor.Marshaller<byte[]> {
    @Override
    public InputStream stream(byte[] message) {
      return new ByteArrayInputStream(message);
    }

    @Override
    public byte[] parse(InputStream stream) {
      try {
        // A compressed message may unpack to any size. One byte over the limit is enough to refuse
        // it.
        return stream.readNBytes(HeapLimits.REQUEST_BYTES + 1);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
