package turboprop.gateway.core.task;

import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.Primitive;
import flyteidl.core.Scalar;
import flyteidl.core.TaskTemplate;
import flyteidl.core.Variable;
import flyteidl.core.WorkflowExecutionIdentifier;
import turboprop.v1.AttemptId;
import turboprop.v1.ExecutionRef;
import turboprop.v1.LaunchAttempt;
import turboprop.v1.TaskCommand;

/** Small valid values for the gateway's tests. */
public final class Samples {
  public static final ExecutionRef EXECUTION = execution("run");

  private Samples() {}

  public static ExecutionRef execution(String name) {
    return ExecutionRef.newBuilder()
        .setId(
            WorkflowExecutionIdentifier.newBuilder().setProject("p").setDomain("d").setName(name))
        .setUid("uid")
        .setCluster("default")
        .build();
  }

  public static AttemptId id(String node) {
    return AttemptId.newBuilder().setNodeId(node).build();
  }

  /** Of a task with one output, {@code o0}. */
  public static LaunchAttempt.Builder launch() {
    TaskTemplate.Builder template = TaskTemplate.newBuilder().setType("python-task");
    template.getIdBuilder().setProject("p").setDomain("d").setName("task").setVersion("v1");
    template
        .getInterfaceBuilder()
        .getOutputsBuilder()
        .putVariables("o0", Variable.getDefaultInstance());
    return LaunchAttempt.newBuilder().setName("run-n0-0").setTemplate(template);
  }

  public static Attempt attempt(String node, LaunchAttempt.Builder launch) {
    return attempt(EXECUTION, id(node), launch);
  }

  public static Attempt attempt(
      ExecutionRef execution, AttemptId id, LaunchAttempt.Builder launch) {
    return new Attempt(execution, id, launch.build(), launch.getTemplate());
  }

  public static TaskCommand.Builder command(long sequence, String node) {
    return TaskCommand.newBuilder()
        .setExecution(EXECUTION)
        .setSequence(sequence)
        .setAttempt(id(node));
  }

  public static Literal text(String value) {
    return primitive(Primitive.newBuilder().setStringValue(value));
  }

  public static Literal primitive(Primitive.Builder value) {
    return Literal.newBuilder().setScalar(Scalar.newBuilder().setPrimitive(value)).build();
  }

  public static LiteralMap values(String name, Literal value) {
    return LiteralMap.newBuilder().putLiterals(name, value).build();
  }
}
