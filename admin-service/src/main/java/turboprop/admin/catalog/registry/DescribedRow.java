package turboprop.admin.catalog.registry;

import flyteidl.admin.DescriptionEntity;
import flyteidl.core.Identifier;
import flyteidl.core.TypedInterface;
import jakarta.persistence.MappedSuperclass;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.rows.Stored;

/** A task or workflow, which may be registered with a description. */
@MappedSuperclass
abstract class DescribedRow extends VersionRow {
  String shortDescription = "";
  byte @Nullable [] description;

  DescribedRow() {}

  DescribedRow(Identifier identifier, Optional<DescriptionEntity> given, Instant now) {
    super(identifier, now);
    // A docstring may hold a NUL, which PostgreSQL's text cannot. The whole description keeps it.
    shortDescription =
        given.map(DescriptionEntity::getShortDescription).orElse("").replace("\0", "");
    description =
        given.map(text -> text.toBuilder().setId(identifier).build().toByteArray()).orElse(null);
  }

  abstract TypedInterface toInterface();

  Optional<DescriptionEntity> toDescription() {
    return Optional.ofNullable(description)
        .map(bytes -> Stored.parse(bytes, DescriptionEntity.parser()));
  }
}
