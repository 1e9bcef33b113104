package turboprop.admin.edge.access;

import com.google.protobuf.Message;
import flyteidl.admin.ExecutionCreateRequest;
import flyteidl.admin.ResourceListRequest;
import flyteidl.core.TaskExecutionIdentifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import flyteidl.service.AdminServiceGrpc;
import flyteidl.service.DataProxyServiceGrpc;
import flyteidl.service.IdentityServiceGrpc;
import io.grpc.MethodDescriptor;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import turboprop.admin.base.error.PermissionDenied;
import turboprop.admin.read.execution.FlyteUrl;

/**
 * What a task's token may call, on top of what its roles allow: enough to register, launch, follow
 * and stop its execution's children. Keep the table in docs/operating/roles.md in step.
 */
public final class TaskRules {
  /** The label with which an eager task names its own execution when it launches a child. */
  private static final String PARENT_LABEL = "eager-exec";

  /** These concern no execution, so the roles alone decide. */
  private static final Set<String> BY_ROLE =
      Stream.of(
              IdentityServiceGrpc.getUserInfoMethod(),
              AdminServiceGrpc.getGetVersionMethod(),
              AdminServiceGrpc.getGetTaskMethod(),
              AdminServiceGrpc.getGetWorkflowMethod(),
              AdminServiceGrpc.getGetLaunchPlanMethod(),
              AdminServiceGrpc.getGetActiveLaunchPlanMethod(),
              AdminServiceGrpc.getListTasksMethod(),
              AdminServiceGrpc.getListWorkflowsMethod(),
              AdminServiceGrpc.getListLaunchPlansMethod(),
              AdminServiceGrpc.getCreateTaskMethod(),
              AdminServiceGrpc.getCreateWorkflowMethod(),
              AdminServiceGrpc.getCreateLaunchPlanMethod(),
              DataProxyServiceGrpc.getCreateUploadLocationMethod())
          .map(MethodDescriptor::getFullMethodName)
          .collect(Collectors.toUnmodifiableSet());

  private static final Map<String, Function<Message, WorkflowExecutionIdentifier>> TARGETS =
      Map.ofEntries(
          about(AdminServiceGrpc.getGetExecutionMethod(), r -> r.getId()),
          about(AdminServiceGrpc.getGetExecutionDataMethod(), r -> r.getId()),
          about(AdminServiceGrpc.getTerminateExecutionMethod(), r -> r.getId()),
          about(AdminServiceGrpc.getListNodeExecutionsMethod(), r -> r.getWorkflowExecutionId()),
          about(AdminServiceGrpc.getGetNodeExecutionMethod(), r -> r.getId().getExecutionId()),
          about(AdminServiceGrpc.getGetNodeExecutionDataMethod(), r -> r.getId().getExecutionId()),
          about(
              AdminServiceGrpc.getListTaskExecutionsMethod(),
              r -> r.getNodeExecutionId().getExecutionId()),
          about(AdminServiceGrpc.getGetTaskExecutionMethod(), r -> executionOf(r.getId())),
          about(AdminServiceGrpc.getGetTaskExecutionDataMethod(), r -> executionOf(r.getId())),
          about(
              DataProxyServiceGrpc.getGetDataMethod(),
              r -> FlyteUrl.parse(r.getFlyteUrl()).execution()));

  private TaskRules() {}

  /**
   * Throws unless a task of {@code own} may make the call, provided its {@link #target} is right.
   */
  static void check(String fullMethodName, Message request, WorkflowExecutionIdentifier own) {
    if (fullMethodName.equals(AdminServiceGrpc.getCreateExecutionMethod().getFullMethodName())) {
      require(
          launchesChild((ExecutionCreateRequest) request, own),
          "launch only a child: in its project and domain, with the label %s=%s and no other parent"
              .formatted(PARENT_LABEL, own.getName()));
    } else if (fullMethodName.equals(
        AdminServiceGrpc.getListExecutionsMethod().getFullMethodName())) {
      require(
          listsChildren((ResourceListRequest) request, own),
          "list only its children: in its project and domain, with a filter that starts with "
              + childFilter(own));
    } else {
      require(
          BY_ROLE.contains(fullMethodName) || TARGETS.containsKey(fullMethodName),
          "not call " + fullMethodName);
    }
  }

  /** The execution that a call is about, which must be the task's own or descend from it. */
  public static Optional<WorkflowExecutionIdentifier> target(
      String fullMethodName, Message request) {
    return Optional.ofNullable(TARGETS.get(fullMethodName)).map(target -> target.apply(request));
  }

  private static boolean launchesChild(
      ExecutionCreateRequest request, WorkflowExecutionIdentifier own) {
    return request.getProject().equals(own.getProject())
        && request.getDomain().equals(own.getDomain())
        && request.getSpec().getLabels().getValuesOrDefault(PARENT_LABEL, "").equals(own.getName())
        && !request.getSpec().getMetadata().hasParentNodeExecution()
        && !request.getSpec().getMetadata().hasReferenceExecution();
  }

  /** Further terms can only narrow the list. At the start, these two cannot be part of a value. */
  private static boolean listsChildren(
      ResourceListRequest request, WorkflowExecutionIdentifier own) {
    String filter = childFilter(own);
    return request.getId().getProject().equals(own.getProject())
        && request.getId().getDomain().equals(own.getDomain())
        && request.getFilters().startsWith(filter)
        && request.getFilters().substring(filter.length()).matches("(?s)(\\+\\w{1,32}\\(.*)?");
  }

  /** As flytekit's clean-up task writes it. */
  private static String childFilter(WorkflowExecutionIdentifier own) {
    return "value_in(execution_tag.key,%s)+value_in(execution_tag.value,%s)"
        .formatted(PARENT_LABEL, own.getName());
  }

  private static void require(boolean allowed, String rule) {
    if (!allowed) {
      throw new PermissionDenied("A task's token may " + rule);
    }
  }

  private static WorkflowExecutionIdentifier executionOf(TaskExecutionIdentifier attempt) {
    return attempt.getNodeExecutionId().getExecutionId();
  }

  @SuppressWarnings("unchecked") // A method is only ever called with its own type of request.
  private static <Q extends Message>
      Map.Entry<String, Function<Message, WorkflowExecutionIdentifier>> about(
          MethodDescriptor<Q, ?> method, Function<Q, WorkflowExecutionIdentifier> target) {
    return Map.entry(method.getFullMethodName(), request -> target.apply((Q) request));
  }
}
