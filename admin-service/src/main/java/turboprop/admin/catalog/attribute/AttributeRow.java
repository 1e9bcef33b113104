package turboprop.admin.catalog.attribute;

import flyteidl.admin.MatchableAttributesConfiguration;
import flyteidl.admin.MatchingAttributes;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.api.MessageParser;

@Entity
@Table(name = "attributes")
class AttributeRow {
  @Id
  @GeneratedValue(strategy = GenerationType.IDENTITY)
  @Nullable Long id;

  String project;
  String domain;
  String workflow;

  @Column(name = "resource_type")
  int resourceType;

  byte[] attributes;

  AttributeRow() {}

  AttributeRow(AttributeScope scope, MatchingAttributes value) {
    project = scope.project();
    domain = scope.domain();
    workflow = scope.workflow();
    resourceType = AttributeKinds.typeOf(value).getNumber();
    attributes = value.toByteArray();
  }

  AttributeRow update(MatchingAttributes update) {
    attributes = AttributeKinds.updated(value(), update).toByteArray();
    return this;
  }

  Matching.Match toMatch() {
    return new Matching.Match(new AttributeScope(project, domain, workflow).level(), value());
  }

  MatchableAttributesConfiguration toConfiguration() {
    return MatchableAttributesConfiguration.newBuilder()
        .setProject(project)
        .setDomain(domain)
        .setWorkflow(workflow)
        .setAttributes(value())
        .build();
  }

  private MatchingAttributes value() {
    return MessageParser.parseStored(MatchingAttributes.getDefaultInstance(), attributes);
  }
}
