package turboprop.runtime.machine;

import com.google.protobuf.Message;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Timestamp;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import turboprop.state.v1.Outgoing;
import turboprop.v1.AttemptId;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.ExecutionRef;
import turboprop.v1.InstanceStatus;
import turboprop.v1.TaskCommand;
import turboprop.v1.TaskStatus;
import turboprop.v1.Transition;

/** Gives each message its topic, key, type and id. Ids are derived, so a repeat has the same. */
public final class Records {
  /** Inputs, outputs and task templates above this size travel by reference. */
  public static final int INLINE_BYTES = 24 * 1024;

  /** Below Kafka's default limit of 1 MiB, with room for the key and headers. */
  public static final int MAX_RECORD_BYTES = 900 * 1024;

  private static final Pattern ATTEMPT_NAME = Pattern.compile("(.*?)(?:\\[(\\d+)])?#(\\d+)");

  private Records() {}

  public static boolean fitsInline(MessageLite message) {
    return message.getSerializedSize() <= INLINE_BYTES;
  }

  /** The Kafka key of everything about one execution. */
  public static String key(WorkflowExecutionIdentifier id) {
    return id.getProject() + "/" + id.getDomain() + "/" + id.getName();
  }

  /** The execution's id as an entity of a {@link Machine}. */
  public static String entity(ExecutionRef execution) {
    return key(execution.getId()) + "/" + execution.getUid();
  }

  /** The reverse of {@link #entity}, for when nothing else about an execution can be read. */
  public static ExecutionRef execution(String entity, String cluster) {
    String[] parts = entity.split("/", 4);
    ExecutionRef.Builder execution = ExecutionRef.newBuilder().setUid(parts[3]).setCluster(cluster);
    execution.getIdBuilder().setProject(parts[0]).setDomain(parts[1]).setName(parts[2]);
    return execution.build();
  }

  /**
   * The entity that a record is about. Rejects a record that names another cluster, because replies
   * go to the named cluster's topics, and a reply to a missing topic would block all later ones.
   */
  public static String entityIn(String cluster, ExecutionRef execution) {
    if (execution.getUid().isEmpty() || !execution.getCluster().equals(cluster)) {
      throw new IllegalArgumentException("The record names no execution of cluster " + cluster);
    }
    return entity(execution);
  }

  /** The reverse of {@link #name}. */
  public static AttemptId attempt(String name) {
    Matcher parts = ATTEMPT_NAME.matcher(name);
    if (!parts.matches()) {
      throw new IllegalArgumentException("'" + name + "' is not the name of an attempt");
    }
    AttemptId.Builder id =
        AttemptId.newBuilder()
            .setNodeId(parts.group(1))
            .setAttempt(Integer.parseInt(parts.group(3)));
    return (parts.group(2) == null ? id : id.setElement(Integer.parseInt(parts.group(2)))).build();
  }

  /** Unique within an execution, such as {@code n0#1} or {@code n0[17]#0}. */
  public static String name(AttemptId id) {
    String element = id.hasElement() ? "[" + id.getElement() + "]" : "";
    return id.getNodeId() + element + "#" + id.getAttempt();
  }

  public static Outgoing of(Transition transition) {
    ExecutionRef execution = transition.getExecution().getRef();
    return about(execution, idOf(transition), transition)
        .setTopic(Topics.TRANSITIONS)
        .setType(type("transition", transition.getKindCase()))
        .setTime(transition.getOccurredAt())
        .setRoutine(isRoutine(transition))
        .build();
  }

  /** Whether it only reports progress, and is neither a request nor an execution's outcome. */
  public static boolean isRoutine(Transition transition) {
    return switch (transition.getKindCase()) {
      case NODE_CHANGED, ATTEMPT_CHANGED, ELEMENT_CHANGED -> true;
      case EXECUTION_CHANGED ->
          switch (transition.getExecutionChanged().getPhase()) {
            case SUCCEEDED, FAILED, ABORTED -> false;
            default -> true;
          };
      default -> false;
    };
  }

  public static Outgoing of(TaskCommand command, Timestamp time) {
    return about(command.getExecution(), idOf(command, time), command)
        .setTopic(Topics.taskCommands(command.getExecution().getCluster()))
        .setType(type("task_command", command.getKindCase()))
        .setTime(time)
        .build();
  }

  public static Outgoing of(TaskStatus status) {
    String id = "status/" + name(status.getAttempt()) + "/" + status.getVersion();
    return about(status.getExecution(), id, status)
        .setTopic(Topics.taskStatus(status.getExecution().getCluster()))
        .setType("turboprop.task_status")
        .setTime(status.getOccurredAt())
        .build();
  }

  public static Outgoing of(ExecutionEvent event, Timestamp time) {
    return about(event.getExecution(), idOf(event), event)
        .setTopic(Topics.executions(event.getExecution().getCluster()))
        .setType(type("execution", event.getKindCase()))
        .setTime(time)
        .build();
  }

  public static Outgoing of(InstanceStatus status) {
    String key =
        status.getCluster() + "/" + lower(status.getService()) + "/" + status.getInstance();
    Timestamp time = status.getSentAt();
    return Outgoing.newBuilder()
        .setTopic(Topics.CLUSTER_STATUS)
        .setKey(key)
        .setId(key + "/" + idOf(time))
        .setType("turboprop.instance_status")
        .setTime(time)
        .setValue(status.toByteString())
        .build();
  }

  /** Call this before the commit: a record that Kafka refuses would hold up all that follow it. */
  public static Outgoing withinLimit(Outgoing record) {
    if (record.getSerializedSize() > MAX_RECORD_BYTES) {
      throw new IllegalArgumentException(
          "Cannot publish %s: it has %d bytes, and the limit is %d"
              .formatted(record.getType(), record.getSerializedSize(), MAX_RECORD_BYTES));
    }
    return record;
  }

  /** An outcome that admin imposes may reuse a number of propeller's, so its id has a suffix. */
  private static String idOf(Transition transition) {
    return "transition/" + transition.getSequence() + (transition.getImposed() ? "/imposed" : "");
  }

  private static String idOf(TaskCommand command, Timestamp time) {
    return command.hasCheck()
        ? "check/" + command.getSequence() + "/" + command.getCheck().getPart() + "/" + idOf(time)
        : "command/" + command.getSequence();
  }

  private static String idOf(Timestamp time) {
    return time.getSeconds() + "." + time.getNanos();
  }

  private static String idOf(ExecutionEvent event) {
    return switch (event.getKindCase()) {
      case ACCEPTED -> "accepted";
      case ABORT_REQUESTED -> "abort";
      case SIGNAL_SET -> "signal/" + event.getSignalSet().getSignalId();
      case CHILD_ENDED -> "child/" + name(event.getChildEnded().getRequester());
      case LAUNCH_PLANS_RESOLVED -> "plans/" + name(event.getLaunchPlansResolved().getRequester());
      case CACHE_ANSWERED -> "cache/" + name(event.getCacheAnswered().getRequester());
      case SIGNAL_UNSET -> "unset/" + name(event.getSignalUnset().getRequester());
      case CACHE_WRITTEN -> "written/" + name(event.getCacheWritten().getRequester());
      case EAGER_CHILDREN_ENDED -> "eager/" + name(event.getEagerChildrenEnded().getRequester());
      case STATUS_CHECK -> "check/" + idOf(event.getStatusCheck().getSentAt());
      case KIND_NOT_SET -> throw new IllegalArgumentException("Cannot publish an empty event");
    };
  }

  private static Outgoing.Builder about(ExecutionRef execution, String id, Message value) {
    return Outgoing.newBuilder()
        .setKey(key(execution.getId()))
        .setId(execution.getUid() + "/" + id)
        .setValue(value.toByteString());
  }

  private static String type(String family, Enum<?> kind) {
    return "turboprop." + family + "." + lower(kind);
  }

  private static String lower(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}
