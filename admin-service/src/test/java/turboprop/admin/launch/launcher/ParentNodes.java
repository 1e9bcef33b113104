package turboprop.admin.launch.launcher;

import flyteidl.core.Identifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.grpc.StatusRuntimeException;
import org.awaitility.Awaitility;
import turboprop.v1.AttemptId;
import turboprop.v1.ChildEnded;
import turboprop.v1.ChildLaunchRequested;
import turboprop.v1.Transition;

/** Plays the nodes of a parent that launch children. */
public record ParentNodes(LaunchDriver driver) {
  public WorkflowExecutionIdentifier launched(
      WorkflowExecutionIdentifier parent, ChildLaunchRequested.Builder request) {
    ask(parent, request);
    var child = parent.toBuilder().setName(request.getName()).build();
    Awaitility.await()
        .atMost(java.time.Duration.ofMinutes(1))
        .ignoreException(StatusRuntimeException.class)
        .until(() -> driver.get(child).hasId());
    return child;
  }

  public void ask(WorkflowExecutionIdentifier parent, ChildLaunchRequested.Builder request) {
    driver.report(parent, Transition.newBuilder().setChildLaunchRequested(request));
  }

  public ChildEnded answer(WorkflowExecutionIdentifier parent, String node) {
    return driver
        .event(parent, event -> event.getChildEnded().getRequester().equals(node(node)))
        .getChildEnded();
  }

  /** The node has the name of its child. */
  public static ChildLaunchRequested.Builder request(String name, Identifier plan) {
    return ChildLaunchRequested.newBuilder()
        .setRequester(node(name))
        .setName(name)
        .setLaunchPlan(plan);
  }

  public static AttemptId node(String id) {
    return AttemptId.newBuilder().setNodeId(id).build();
  }
}
