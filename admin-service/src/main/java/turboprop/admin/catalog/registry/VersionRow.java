package turboprop.admin.catalog.registry;

import com.google.protobuf.ByteString;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.MappedSuperclass;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the rows of tasks, workflows and launch plans have in common. */
@MappedSuperclass
abstract class VersionRow {
  @Id
  @GeneratedValue(strategy = GenerationType.IDENTITY)
  @Nullable Long id;

  String project = "";
  String domain = "";
  String name = "";
  String version = "";
  Instant createdAt = Instant.EPOCH;

  VersionRow() {}

  VersionRow(Identifier identifier, Instant now) {
    project = identifier.getProject();
    domain = identifier.getDomain();
    name = identifier.getName();
    version = identifier.getVersion();
    createdAt = now;
  }

  abstract ResourceType resourceType();

  /** The stored definition, or the URI of the object that holds it. */
  abstract ByteString content();

  long key() {
    return Objects.requireNonNull(id, "The row is not stored yet");
  }

  Identifier identifier() {
    return Identifier.newBuilder()
        .setResourceType(resourceType())
        .setProject(project)
        .setDomain(domain)
        .setName(name)
        .setVersion(version)
        .build();
  }
}
