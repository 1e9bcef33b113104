package turboprop.admin.edge.rest;

import com.google.api.AnnotationsProto;
import com.google.api.HttpRule;
import com.google.protobuf.Descriptors.MethodDescriptor;
import flyteidl.service.AdminServiceGrpc;
import flyteidl.service.AuthMetadataServiceGrpc;
import flyteidl.service.DataProxyServiceGrpc;
import flyteidl.service.IdentityServiceGrpc;
import flyteidl.service.SignalServiceGrpc;
import io.grpc.protobuf.ProtoServiceDescriptorSupplier;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import turboprop.v1.TurbopropServiceGrpc;

/** Every route that the protos of admin's services declare. */
public final class RouteTable {
  public static final String OPENAPI = "/api/v1/openapi";

  private static final List<RestRoute> ALL =
      Stream.of(
              AdminServiceGrpc.getServiceDescriptor(),
              SignalServiceGrpc.getServiceDescriptor(),
              DataProxyServiceGrpc.getServiceDescriptor(),
              AuthMetadataServiceGrpc.getServiceDescriptor(),
              IdentityServiceGrpc.getServiceDescriptor(),
              TurbopropServiceGrpc.getServiceDescriptor())
          .map(service -> Objects.requireNonNull(service.getSchemaDescriptor()))
          .map(schema -> ((ProtoServiceDescriptorSupplier) schema).getServiceDescriptor())
          .flatMap(service -> service.getMethods().stream())
          .flatMap(RouteTable::routes)
          .toList();

  private RouteTable() {}

  static List<RestRoute> all() {
    return ALL;
  }

  /** The routes at a normalised path, which differ in their verbs. */
  public static List<RestRoute> at(String path) {
    List<String> segments = RestRoute.segments(path);
    return ALL.stream().filter(route -> route.match(segments).isPresent()).toList();
  }

  private static Stream<RestRoute> routes(MethodDescriptor method) {
    if (!method.getOptions().hasExtension(AnnotationsProto.http)) {
      return Stream.empty();
    }
    HttpRule first = method.getOptions().getExtension(AnnotationsProto.http);
    return Stream.concat(Stream.of(first), first.getAdditionalBindingsList().stream())
        .map(rule -> route(method, rule));
  }

  /** Fails on any part of the annotation's grammar that the protos do not use today. */
  private static RestRoute route(MethodDescriptor method, HttpRule rule) {
    String path =
        switch (rule.getPatternCase()) {
          case GET -> rule.getGet();
          case PUT -> rule.getPut();
          case POST -> rule.getPost();
          case DELETE -> rule.getDelete();
          case PATCH -> rule.getPatch();
          case CUSTOM, PATTERN_NOT_SET -> "";
        };
    if (!path.matches("(/([\\w.-]+|\\{[\\w.]+}))+")
        || !rule.getBody().matches("\\*?")
        || !rule.getResponseBody().isEmpty()) {
      throw new IllegalStateException("Cannot serve %s at %s".formatted(method.getName(), rule));
    }
    return new RestRoute(
        method, rule.getPatternCase().name(), RestRoute.segments(path), !rule.getBody().isEmpty());
  }
}
