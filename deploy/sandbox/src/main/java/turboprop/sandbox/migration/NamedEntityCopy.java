package turboprop.sandbox.migration;

import flyteidl.admin.NamedEntity;
import flyteidl.admin.NamedEntityGetRequest;
import flyteidl.admin.NamedEntityIdentifier;
import flyteidl.admin.NamedEntityMetadata;
import flyteidl.admin.NamedEntityUpdateRequest;
import flyteidl.core.Identifier;
import flyteidl.service.AdminServiceGrpc;
import java.util.Set;
import turboprop.sandbox.migration.Ledger.Result;
import turboprop.sandbox.migration.Ledger.Subject;

/**
 * Copies the description and state that the versions of a name share. Each is fetched by itself,
 * because Flyte's list of them can end early.
 */
record NamedEntityCopy(Backend source, Backend target, Ledger ledger) {
  void copy(Set<Identifier> versions) {
    for (Identifier name : versions.stream().map(Version::nameOf).distinct().toList()) {
      String kind = Subject.valueOf(name.getResourceType().name()).noun();
      ledger.attempt(
          Subject.NAMED_ENTITY,
          "%s/%s/%s (%s)".formatted(name.getProject(), name.getDomain(), name.getName(), kind),
          () -> copyOne(name));
    }
  }

  private Result copyOne(Identifier name) {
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
      return Result.PRESENT;
    }
    var update =
        NamedEntityUpdateRequest.newBuilder()
            .setResourceType(name.getResourceType())
            .setId(id)
            .setMetadata(wanted)
            .build();
    ledger.write(() -> target.call(AdminServiceGrpc.getUpdateNamedEntityMethod(), update));
    return Result.COPIED;
  }

  private static NamedEntityMetadata metadata(Backend backend, NamedEntityGetRequest get) {
    return backend
        .find(AdminServiceGrpc.getGetNamedEntityMethod(), get)
        .orElse(NamedEntity.getDefaultInstance())
        .getMetadata();
  }
}
