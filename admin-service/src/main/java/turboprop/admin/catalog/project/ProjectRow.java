package turboprop.admin.catalog.project;

import flyteidl.admin.Labels;
import flyteidl.admin.Project;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.time.Instant;
import turboprop.admin.base.api.MessageParser;

@Entity
@Table(name = "projects")
class ProjectRow {
  @Id String id;
  String name;
  String description;
  byte[] labels;
  int state;

  @Column(name = "created_at")
  Instant createdAt;

  @Column(name = "updated_at")
  Instant updatedAt;

  ProjectRow() {}

  ProjectRow(Project project, Instant now) {
    id = project.getId();
    name = project.getName();
    description = project.getDescription();
    labels = project.getLabels().toByteArray();
    state = project.getStateValue();
    createdAt = now;
    updatedAt = now;
  }

  /** flytectl sends only what was edited, and the state. */
  ProjectRow edit(Project edits, Instant now) {
    name = edits.getName().isEmpty() ? name : edits.getName();
    description = edits.getDescription().isEmpty() ? description : edits.getDescription();
    labels = edits.hasLabels() ? edits.getLabels().toByteArray() : labels;
    state = edits.getStateValue();
    updatedAt = now;
    return this;
  }

  Project toProject() {
    return Project.newBuilder()
        .setId(id)
        .setName(name)
        .setDescription(description)
        .setLabels(MessageParser.parseStored(Labels.getDefaultInstance(), labels))
        .setStateValue(state)
        .build();
  }
}
