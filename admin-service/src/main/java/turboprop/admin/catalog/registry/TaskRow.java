package turboprop.admin.catalog.registry;

import com.google.protobuf.ByteString;
import flyteidl.admin.DescriptionEntity;
import flyteidl.admin.Task;
import flyteidl.admin.TaskClosure;
import flyteidl.core.CompiledTask;
import flyteidl.core.ResourceType;
import flyteidl.core.TypedInterface;
import jakarta.persistence.Entity;
import jakarta.persistence.Table;
import java.time.Instant;
import java.util.Optional;
import turboprop.admin.base.rows.Stored;
import turboprop.workflow.Times;

@Entity
@Table(name = "tasks")
class TaskRow extends DescribedRow {
  String type;
  byte[] compiled;

  TaskRow() {}

  TaskRow(CompiledTask task, Optional<DescriptionEntity> description, Instant now) {
    super(task.getTemplate().getId(), description, now);
    type = task.getTemplate().getType();
    compiled = task.toByteArray();
  }

  @Override
  ResourceType resourceType() {
    return ResourceType.TASK;
  }

  CompiledTask toCompiled() {
    return Stored.parse(compiled, CompiledTask.parser());
  }

  Task toTask() {
    return Task.newBuilder()
        .setId(identifier())
        .setShortDescription(shortDescription)
        .setClosure(
            TaskClosure.newBuilder()
                .setCompiledTask(toCompiled())
                .setCreatedAt(Times.timestamp(createdAt)))
        .build();
  }

  @Override
  ByteString content() {
    return ByteString.copyFrom(compiled);
  }

  @Override
  TypedInterface toInterface() {
    return toCompiled().getTemplate().getInterface();
  }
}
