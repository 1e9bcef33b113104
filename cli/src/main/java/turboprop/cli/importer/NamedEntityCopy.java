package turboprop.cli.importer;

import flyteidl.admin.NamedEntity;
import flyteidl.admin.NamedEntityGetRequest;
import flyteidl.admin.NamedEntityIdentifier;
import flyteidl.admin.NamedEntityMetadata;
import flyteidl.admin.NamedEntityUpdateRequest;
import flyteidl.core.Identifier;
import flyteidl.service.AdminServiceGrpc;
import java.util.Set;
import turboprop.cli.importer.ImportReport.CopyResult;
import turboprop.cli.importer.ImportReport.ItemKind;

/**
 * Copies the description and state that the versions of a name share. Each is fetched by itself,
 * because Flyte's list of them can end early.
 */
record NamedEntityCopy(FlyteBackend source, FlyteBackend target, ImportReport report) {
  void copy(Set<Identifier> versions) {
    for (Identifier name : versions.stream().map(EntityVersion::nameOf).distinct().toList()) {
      String type = ItemKind.valueOf(name.getResourceType().name()).noun();
      report.attempt(
          ItemKind.NAMED_ENTITY,
          "%s/%s/%s (%s)".formatted(name.getProject(), name.getDomain(), name.getName(), type),
          () -> copyOne(name));
    }
  }

  private CopyResult copyOne(Identifier name) {
    var id =
        NamedEntityIdentifier.newBuilder()
            .setProject(name.getProject())
            .setDomain(name.getDomain())
            .setName(name.getName());
    var get =
        NamedEntityGetRequest.newBuilder()
            .setResourceType(name.getResourceType())
            .setId(id)
            .build();
    NamedEntityMetadata wanted = metadata(source, get);
    if (wanted.equals(metadata(target, get))) {
      return CopyResult.PRESENT;
    }
    var update =
        NamedEntityUpdateRequest.newBuilder()
            .setResourceType(name.getResourceType())
            .setId(id)
            .setMetadata(wanted)
            .build();
    report.write(() -> target.call(AdminServiceGrpc.getUpdateNamedEntityMethod(), update));
    return CopyResult.COPIED;
  }

  private static NamedEntityMetadata metadata(FlyteBackend backend, NamedEntityGetRequest get) {
    return backend
        .find(AdminServiceGrpc.getGetNamedEntityMethod(), get)
        .orElse(NamedEntity.getDefaultInstance())
        .getMetadata();
  }
}
