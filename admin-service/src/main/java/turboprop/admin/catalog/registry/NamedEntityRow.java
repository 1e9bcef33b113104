package turboprop.admin.catalog.registry;

import flyteidl.admin.NamedEntity;
import jakarta.persistence.Embeddable;
import jakarta.persistence.EmbeddedId;
import jakarta.persistence.Entity;
import jakarta.persistence.Table;

/** Maps only the columns that an index holds, so that a list need not read the table. */
@Entity
@Table(name = "named_entities")
class NamedEntityRow {
  @Embeddable
  record Key(int resourceType, String project, String domain, String name) {}

  @EmbeddedId Key key;
  String description;
  int state;

  NamedEntityRow() {}

  NamedEntity toEntity() {
    var entity = NamedEntity.newBuilder().setResourceTypeValue(key.resourceType());
    entity.getIdBuilder().setProject(key.project()).setDomain(key.domain()).setName(key.name());
    entity.getMetadataBuilder().setDescription(description).setStateValue(state);
    return entity.build();
  }
}
