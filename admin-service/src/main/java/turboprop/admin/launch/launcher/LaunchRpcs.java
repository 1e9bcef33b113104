package turboprop.admin.launch.launcher;

import flyteidl.admin.ExecutionCreateRequest;
import flyteidl.admin.ExecutionCreateResponse;
import flyteidl.admin.ExecutionRecoverRequest;
import flyteidl.admin.ExecutionRelaunchRequest;
import flyteidl.admin.ExecutionTerminateRequest;
import flyteidl.admin.ExecutionTerminateResponse;
import flyteidl.core.WorkflowExecutionIdentifier;
import flyteidl.service.MutinyAdminServiceGrpc.AdminServiceImplBase;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.RpcProvider;

/** The calls that start and stop an execution. */
@Singleton
@Typed(RpcProvider.class)
final class LaunchRpcs extends AdminServiceImplBase implements RpcProvider {
  private final ExecutionLauncher launcher;
  private final ExecutionTerminator terminator;
  private final ExecutionSpans spans;

  LaunchRpcs(ExecutionLauncher launcher, ExecutionTerminator terminator, ExecutionSpans spans) {
    this.launcher = launcher;
    this.terminator = terminator;
    this.spans = spans;
  }

  @Override
  public Uni<ExecutionCreateResponse> createExecution(ExecutionCreateRequest request) {
    return created("CreateExecution", launcher.create(request, initiator()));
  }

  @Override
  public Uni<ExecutionCreateResponse> relaunchExecution(ExecutionRelaunchRequest request) {
    return created("RelaunchExecution", launcher.relaunch(request, initiator()));
  }

  @Override
  public Uni<ExecutionCreateResponse> recoverExecution(ExecutionRecoverRequest request) {
    return created("RecoverExecution", launcher.recover(request, initiator()));
  }

  @Override
  public Uni<ExecutionTerminateResponse> terminateExecution(ExecutionTerminateRequest request) {
    return terminator
        .terminate(request.getId(), request.getCause(), Caller.current().subject())
        .replaceWith(ExecutionTerminateResponse.getDefaultInstance());
  }

  private static Initiator initiator() {
    return Initiator.of(Caller.current().identity());
  }

  private Uni<ExecutionCreateResponse> created(
      String call, Uni<WorkflowExecutionIdentifier> launch) {
    return spans
        .launching(call, launch)
        .map(id -> ExecutionCreateResponse.newBuilder().setId(id).build());
  }
}
