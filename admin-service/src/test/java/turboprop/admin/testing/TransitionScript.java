package turboprop.admin.testing;

import com.google.protobuf.Timestamp;
import flyteidl.core.Identifier;
import flyteidl.core.LiteralMap;
import flyteidl.core.NodeExecution;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.ResourceType;
import flyteidl.core.TaskExecution;
import flyteidl.core.WorkflowExecution;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import turboprop.v1.AttemptChanged;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.CacheLookupRequested;
import turboprop.v1.CacheWriteRequested;
import turboprop.v1.Data;
import turboprop.v1.ElementChanged;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionInfo;
import turboprop.v1.ExecutionRef;
import turboprop.v1.NodeChanged;
import turboprop.v1.Transition;
import turboprop.workflow.types.Literals;

/** One execution's transitions, as a propeller would number them. Each comes a second later. */
public final class TransitionScript {
  public static final String CLUSTER = "stories";
  public static final long EPOCH_SECONDS = 1_700_000_000;

  private final ExecutionInfo info;
  private final List<Transition> transitions = new ArrayList<>();
  private int told;

  public TransitionScript(String project, String name) {
    info =
        ExecutionInfo.newBuilder()
            .setRef(
                ExecutionRef.newBuilder()
                    .setId(
                        WorkflowExecutionIdentifier.newBuilder()
                            .setProject(project)
                            .setDomain("development")
                            .setName(name))
                    .setUid(UUID.randomUUID().toString())
                    .setCluster(CLUSTER))
            .putLabels("team", "a")
            .build();
  }

  public static Data data(long x) {
    return Data.newBuilder().setInline(values(x)).build();
  }

  public static LiteralMap values(long x) {
    return LiteralMap.newBuilder().putLiterals("x", Literals.of(x)).build();
  }

  public static NodeChanged.Builder task(String id, NodeExecution.Phase phase) {
    return NodeChanged.newBuilder()
        .setNodeId(id)
        .setSpecNodeId(id)
        .setKind(NodeChanged.Kind.TASK)
        .setPhase(phase);
  }

  public static AttemptReport.Builder report(TaskExecution.Phase phase) {
    return AttemptReport.newBuilder().setPhase(phase);
  }

  public static AttemptId by(String node) {
    return AttemptId.newBuilder().setNodeId(node).build();
  }

  public static AttemptId by(String node, int element) {
    return by(node).toBuilder().setElement(element).build();
  }

  public ExecutionInfo info() {
    return info;
  }

  public WorkflowExecutionIdentifier id() {
    return info.getRef().getId();
  }

  public NodeExecutionIdentifier id(String node) {
    return NodeExecutionIdentifier.newBuilder().setExecutionId(id()).setNodeId(node).build();
  }

  public TransitionScript begins() {
    return becomes(WorkflowExecution.Phase.QUEUED).becomes(WorkflowExecution.Phase.RUNNING);
  }

  public TransitionScript becomes(WorkflowExecution.Phase phase) {
    return then(ExecutionChanged.newBuilder().setPhase(phase));
  }

  public TransitionScript succeeds(Data outputs) {
    return then(
        ExecutionChanged.newBuilder()
            .setPhase(WorkflowExecution.Phase.SUCCEEDED)
            .setOutputs(outputs));
  }

  public TransitionScript then(ExecutionChanged.Builder change) {
    return then(Transition.newBuilder().setExecutionChanged(change));
  }

  public TransitionScript then(NodeChanged.Builder change) {
    return then(Transition.newBuilder().setNodeChanged(change));
  }

  public TransitionScript attempt(String node, int number, AttemptReport.Builder report) {
    return then(
        Transition.newBuilder()
            .setAttemptChanged(
                AttemptChanged.newBuilder()
                    .setId(by(node).toBuilder().setAttempt(number))
                    .setTask(
                        Identifier.newBuilder()
                            .setResourceType(ResourceType.TASK)
                            .setProject(id().getProject())
                            .setDomain(id().getDomain())
                            .setName("train")
                            .setVersion("1"))
                    .setReport(report)));
  }

  public TransitionScript element(String node, int index, TaskExecution.Phase phase) {
    boolean settled = phase == TaskExecution.Phase.SUCCEEDED || phase == TaskExecution.Phase.FAILED;
    return then(
        Transition.newBuilder()
            .setElementChanged(
                ElementChanged.newBuilder()
                    .setId(by(node, index))
                    .setReport(report(phase))
                    .setSettled(settled)));
  }

  public TransitionScript looksUp(AttemptId requester, String key) {
    return then(Transition.newBuilder().setCacheLookupRequested(lookup(requester, key)));
  }

  public TransitionScript asksToLease(AttemptId requester, String key) {
    return then(
        Transition.newBuilder().setCacheLookupRequested(lookup(requester, key).setSerialize(true)));
  }

  public TransitionScript caches(String key, long x) {
    return then(Transition.newBuilder().setCacheWriteRequested(write(key, x)));
  }

  public TransitionScript overwrites(String key, long x) {
    return then(Transition.newBuilder().setCacheWriteRequested(write(key, x).setOverwrite(true)));
  }

  public TransitionScript then(Transition.Builder transition) {
    int sequence = transitions.size() + 1;
    transitions.add(
        transition
            .setExecution(info)
            .setSequence(sequence)
            .setOccurredAt(Timestamp.newBuilder().setSeconds(EPOCH_SECONDS + sequence))
            .build());
    return this;
  }

  public List<Transition> all() {
    return List.copyOf(transitions);
  }

  /** What has been added since this was last asked. */
  public List<Transition> news() {
    List<Transition> news = all().subList(told, transitions.size());
    told = transitions.size();
    return news;
  }

  private static CacheLookupRequested.Builder lookup(AttemptId requester, String key) {
    return CacheLookupRequested.newBuilder().setRequester(requester).setKey(key);
  }

  private static CacheWriteRequested.Builder write(String key, long x) {
    return CacheWriteRequested.newBuilder().setKey(key).setOutputs(data(x));
  }
}
