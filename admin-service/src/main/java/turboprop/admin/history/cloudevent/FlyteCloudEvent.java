package turboprop.admin.history.cloudevent;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import flyteidl.admin.ExecutionMetadata;
import flyteidl.admin.NodeExecutionEventRequest;
import flyteidl.admin.TaskExecutionEventRequest;
import flyteidl.admin.WorkflowExecutionEventRequest;
import flyteidl.core.NodeExecution;
import flyteidl.core.TaskExecutionIdentifier;
import flyteidl.core.WorkflowExecution;
import flyteidl.event.CloudEventNodeExecution;
import flyteidl.event.CloudEventTaskExecution;
import flyteidl.event.CloudEventWorkflowExecution;
import flyteidl.event.NodeExecutionEvent;
import flyteidl.event.TaskExecutionEvent;
import io.cloudevents.SpecVersion;
import io.cloudevents.core.data.BytesCloudEventData;
import io.cloudevents.core.v1.CloudEventV1;
import io.cloudevents.kafka.KafkaMessageFactory;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.producer.ProducerRecord;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.history.cloudevent.CloudEventSettings.Subject;
import turboprop.runtime.machine.Records;
import turboprop.v1.AttemptReport;
import turboprop.v1.Transition;

/** One CloudEvent in Flyte's format, with protobuf's JSON as the data. */
record FlyteCloudEvent(String key, Map<String, String> attributes, String json) {
  private static final String TYPE_PREFIX = "com.flyte.resource.";
  private static final String V1_SOURCE = "https://github.com/flyteorg/flyte/flyteadmin";
  private static final String V1_SCHEMA =
      "https://github.com/flyteorg/flyteidl/blob/v0.24.14/jsonschema/workflow_execution.json";
  private static final JsonFormat.Printer PRINTER =
      JsonFormat.printer().omittingInsignificantWhitespace();

  private record EventBody(String type, String source, Message data) {}

  /** The record in CloudEvents' binary mode. */
  ProducerRecord<String, byte[]> toRecord(String topic) {
    var writer = KafkaMessageFactory.createWriter(topic, key).create(SpecVersion.V1);
    attributes.forEach(writer::withContextAttribute);
    return writer.end(BytesCloudEventData.wrap(json.getBytes(UTF_8)));
  }

  /** Empty for what Flyte has no event for, such as a request to admin. */
  static Optional<Subject> subjectOf(Transition transition) {
    return switch (transition.getKindCase()) {
      case EXECUTION_CHANGED -> Optional.of(Subject.WORKFLOW);
      case NODE_CHANGED -> Optional.of(Subject.NODE);
      case ATTEMPT_CHANGED, ELEMENT_CHANGED ->
          transition.getAttemptChanged().getAfterGraph()
              ? Optional.empty()
              : Optional.of(Subject.TASK);
      default -> Optional.empty();
    };
  }

  /** An event that JSON cannot hold, or that is too large for Kafka, loses its bulky parts. */
  static Optional<FlyteCloudEvent> of(Transition transition, EventContext context, boolean isV2) {
    return written(transition, context, isV2)
        .or(() -> written(bare(transition), bare(context), isV2));
  }

  private static Optional<FlyteCloudEvent> written(
      Transition transition, EventContext context, boolean isV2) {
    String id = Records.of(transition).getId();
    EventBody content = isV2 ? v2(transition, context) : v1(transition, context, id);
    Map<String, String> attributes = new LinkedHashMap<>();
    attributes.put(CloudEventV1.ID, id);
    attributes.put(CloudEventV1.TYPE, TYPE_PREFIX + content.type());
    attributes.put(CloudEventV1.SOURCE, content.source());
    attributes.put(
        CloudEventV1.TIME, Stored.time(transition.getOccurredAt()).toInstant().toString());
    attributes.put("jsonschemaurl", isV2 ? "" : V1_SCHEMA);
    attributes.put(CloudEventV1.DATACONTENTTYPE, "application/json");
    String key = Records.key(transition.getExecution().getRef().getId());
    try {
      return Optional.of(PRINTER.print(content.data()))
          .filter(json -> json.getBytes(UTF_8).length <= Records.MAX_RECORD_BYTES)
          .map(json -> new FlyteCloudEvent(key, attributes, json));
    } catch (InvalidProtocolBufferException | IllegalArgumentException notJson) {
      return Optional.empty();
    }
  }

  private static EventBody v1(Transition transition, EventContext context, String id) {
    Message request =
        switch (subjectOf(transition).orElseThrow()) {
          case WORKFLOW ->
              WorkflowExecutionEventRequest.newBuilder()
                  .setRequestId(id)
                  .setEvent(FlyteEvents.workflow(transition))
                  .build();
          case NODE ->
              NodeExecutionEventRequest.newBuilder()
                  .setRequestId(id)
                  .setEvent(FlyteEvents.node(transition))
                  .build();
          case TASK ->
              TaskExecutionEventRequest.newBuilder()
                  .setRequestId(id)
                  .setEvent(FlyteEvents.task(transition, context))
                  .build();
        };
    return new EventBody(request.getDescriptorForType().getFullName(), V1_SOURCE, request);
  }

  private static EventBody v2(Transition transition, EventContext context) {
    String execution = transition.getExecution().getRef().getId().getName();
    return switch (subjectOf(transition).orElseThrow()) {
      case WORKFLOW ->
          new EventBody(
              "cloudevents.WorkflowExecution",
              execution + "/end-node",
              workflow(transition, context));
      case NODE ->
          new EventBody(
              "cloudevents.NodeExecution",
              execution + "/" + transition.getNodeChanged().getNodeId(),
              node(transition, context));
      case TASK -> {
        TaskExecutionEvent event = FlyteEvents.task(transition, context);
        String node = event.getParentNodeExecutionId().getNodeId();
        yield new EventBody(
            "cloudevents.TaskExecution",
            execution + "/" + node + "/" + event.getRetryAttempt(),
            CloudEventTaskExecution.newBuilder()
                .setRawEvent(event)
                .putAllLabels(transition.getExecution().getLabelsMap())
                .build());
      }
    };
  }

  private static Message workflow(Transition transition, EventContext context) {
    ExecutionMetadata metadata = context.metadata();
    CloudEventWorkflowExecution.Builder event =
        CloudEventWorkflowExecution.newBuilder()
            .setRawEvent(FlyteEvents.workflow(transition))
            .addAllArtifactIds(metadata.getArtifactIdsList())
            .setPrincipal(metadata.getPrincipal())
            .setLaunchPlanId(transition.getExecution().getLaunchPlan())
            .putAllLabels(transition.getExecution().getLabelsMap());
    if (metadata.hasReferenceExecution()) {
      event.setReferenceExecution(metadata.getReferenceExecution());
    }
    if (transition.getExecutionChanged().getPhase() == WorkflowExecution.Phase.SUCCEEDED) {
      context.workflowInterface().ifPresent(event::setOutputInterface);
    }
    return event.build();
  }

  private static Message node(Transition transition, EventContext context) {
    NodeExecutionEvent raw = FlyteEvents.node(transition);
    CloudEventNodeExecution.Builder event =
        CloudEventNodeExecution.newBuilder()
            .setRawEvent(raw)
            .addAllArtifactIds(context.metadata().getArtifactIdsList())
            .setPrincipal(context.metadata().getPrincipal())
            .setLaunchPlanId(transition.getExecution().getLaunchPlan())
            .putAllLabels(transition.getExecution().getLabelsMap());
    if (raw.getPhase() == NodeExecution.Phase.SUCCEEDED && context.attempt().isPresent()) {
      EventContext.Attempt last = context.attempt().get();
      event.setTaskExecId(
          TaskExecutionIdentifier.newBuilder()
              .setTaskId(last.task())
              .setNodeExecutionId(raw.getId())
              .setRetryAttempt(last.number()));
      last.taskInterface().ifPresent(event::setOutputInterface);
    }
    return event.build();
  }

  private static Transition bare(Transition transition) {
    Transition.Builder bare = transition.toBuilder();
    switch (transition.getKindCase()) {
      case EXECUTION_CHANGED -> bare.getExecutionChangedBuilder().clearOutputs();
      case NODE_CHANGED -> bare.getNodeChangedBuilder().clearInputs().clearOutputs();
      case ATTEMPT_CHANGED -> strip(bare.getAttemptChangedBuilder().getReportBuilder());
      case ELEMENT_CHANGED -> strip(bare.getElementChangedBuilder().getReportBuilder());
      default -> {}
    }
    return bare.build();
  }

  private static EventContext bare(EventContext context) {
    return new EventContext(
        context.metadata().toBuilder().clearArtifactIds().build(),
        Optional.empty(),
        context
            .attempt()
            .map(last -> new EventContext.Attempt(last.task(), last.number(), Optional.empty())));
  }

  private static void strip(AttemptReport.Builder report) {
    report.clearOutputs().clearCustomInfo().clearLogs();
  }
}
