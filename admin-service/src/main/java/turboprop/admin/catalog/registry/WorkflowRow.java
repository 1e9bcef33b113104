package turboprop.admin.catalog.registry;

import com.google.protobuf.ByteString;
import flyteidl.admin.DescriptionEntity;
import flyteidl.admin.Workflow;
import flyteidl.admin.WorkflowClosure;
import flyteidl.core.CompiledWorkflow;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.ResourceType;
import flyteidl.core.TypedInterface;
import flyteidl.core.WorkflowTemplate;
import jakarta.persistence.Entity;
import jakarta.persistence.Table;
import java.time.Instant;
import java.util.Optional;
import turboprop.admin.base.rows.Stored;
import turboprop.v1.BlobRef;
import turboprop.workflow.Times;

/** The graph is in the blob store. The row has what lists and launches need without it. */
@Entity
@Table(name = "workflows")
class WorkflowRow extends DescribedRow {
  byte[] outline;
  String closureUri;
  long closureSize;

  WorkflowRow() {}

  WorkflowRow(
      WorkflowTemplate template,
      BlobRef closure,
      Optional<DescriptionEntity> description,
      Instant now) {
    super(template.getId(), description, now);
    outline =
        WorkflowTemplate.newBuilder()
            .setInterface(template.getInterface())
            .setMetadata(template.getMetadata())
            .build()
            .toByteArray();
    closureUri = closure.getUri();
    closureSize = closure.getSize();
  }

  @Override
  ResourceType resourceType() {
    return ResourceType.WORKFLOW;
  }

  BlobRef closure() {
    return BlobRef.newBuilder().setUri(closureUri).setSize(closureSize).build();
  }

  WorkflowTemplate toOutline() {
    return Stored.parse(outline, WorkflowTemplate.parser());
  }

  Workflow toWorkflow(CompiledWorkflowClosure compiled) {
    return Workflow.newBuilder()
        .setId(identifier())
        .setShortDescription(shortDescription)
        .setClosure(
            WorkflowClosure.newBuilder()
                .setCompiledWorkflow(compiled)
                .setCreatedAt(Times.timestamp(createdAt)))
        .build();
  }

  /** The workflow as lists show it. */
  Workflow toSummary() {
    return toWorkflow(
        CompiledWorkflowClosure.newBuilder()
            .setPrimary(CompiledWorkflow.newBuilder().setTemplate(toOutline()))
            .build());
  }

  @Override
  ByteString content() {
    return ByteString.copyFromUtf8(closureUri);
  }

  @Override
  TypedInterface toInterface() {
    return toOutline().getInterface();
  }
}
