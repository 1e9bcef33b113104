package turboprop.gateway.core.service;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiPredicate;
import turboprop.gateway.core.attempt.AttemptEffect;
import turboprop.gateway.core.attempt.AttemptEvent;
import turboprop.gateway.core.attempt.ExecutionAttempts;
import turboprop.runtime.machine.NewerRelease;
import turboprop.runtime.machine.Records;
import turboprop.runtime.partition.shell.EventSink;
import turboprop.runtime.partition.shell.MachineShell;
import turboprop.runtime.telemetry.Stalls;
import turboprop.v1.AttemptId;
import turboprop.v1.TaskCommand;
import turboprop.workflow.Protos;

/** Keeps a {@link AttemptDriver} for each live attempt of the partitions that this gateway owns. */
final class GatewayShell implements MachineShell<ExecutionAttempts, AttemptEvent, AttemptEffect> {
  private record Address(String entity, AttemptId attempt) {}

  private final String cluster;
  private final AttemptDispatcher dispatch;
  private final Map<Address, AttemptDriver> sessions = new ConcurrentHashMap<>();

  GatewayShell(String cluster, AttemptDispatcher dispatch) {
    this.cluster = cluster;
    this.dispatch = dispatch;
  }

  int liveAttempts() {
    return sessions.size();
  }

  @Override
  public Addressed<AttemptEvent> read(String topic, byte[] value)
      throws InvalidProtocolBufferException {
    TaskCommand command = Protos.parse(TaskCommand.parser(), value);
    if (command.getKindCase() == TaskCommand.KindCase.KIND_NOT_SET
        && !NewerRelease.hasUnknownKind(command)) {
      throw new IllegalArgumentException("The command is of no known kind");
    }
    return new Addressed<>(
        Records.entityIn(cluster, command.getExecution()),
        new AttemptEvent.Commanded(command, Optional.empty()));
  }

  @Override
  public Uni<ExecutionAttempts> restore(String entity, Map<String, ByteString> rows) {
    return Uni.createFrom()
        .item(() -> ExecutionAttempts.restore(rows))
        .onFailure()
        .recoverWithItem(() -> ExecutionAttempts.salvage(Records.execution(entity, cluster), rows))
        .onFailure()
        .invoke(() -> detach((address, session) -> address.entity().equals(entity)));
  }

  /** Running work has to be found again first, or waiting attempts would be given its slots. */
  @Override
  public boolean mayRestoreLate() {
    return false;
  }

  @Override
  public boolean knows(AttemptEvent event) {
    return !(event instanceof AttemptEvent.Commanded commanded
        && commanded.command().getKindCase() == TaskCommand.KindCase.KIND_NOT_SET);
  }

  @Override
  public Stalls stalls() {
    return dispatch.stalls();
  }

  /** Looks for room before the first decision, so that one commit both records and hands over. */
  @Override
  public AttemptEvent prepare(AttemptEvent event) {
    if (!(event instanceof AttemptEvent.Commanded commanded) || !commanded.command().hasLaunch()) {
      return event;
    }
    TaskCommand command = commanded.command();
    var launch =
        new AttemptEffect.Await(command.getExecution(), command.getAttempt(), command.getLaunch());
    AttemptDriver session = session(Records.entity(command.getExecution()), command.getAttempt());
    return new AttemptEvent.Commanded(command, session.admit(launch));
  }

  @Override
  public void perform(AttemptEffect effect, EventSink<AttemptEvent> sink) {
    effect.dispatch(new Performance(session(sink.entity(), effect.attempt()), sink));
  }

  @Override
  public Uni<Void> quiesce(Set<Integer> partitions) {
    CompletableFuture<?>[] settled =
        sessions.values().stream()
            .filter(session -> session.partition().filter(partitions::contains).isPresent())
            .map(AttemptDriver::settle)
            .toArray(CompletableFuture<?>[]::new);
    return Uni.createFrom().completionStage(CompletableFuture.allOf(settled));
  }

  /** Between batches, a session with no partition is left over from one that was not committed. */
  @Override
  public void released(Set<Integer> partitions) {
    detach((address, session) -> session.partition().map(partitions::contains).orElse(true));
  }

  private void detach(BiPredicate<Address, AttemptDriver> which) {
    List<Map.Entry<Address, AttemptDriver>> leaving =
        sessions.entrySet().stream()
            .filter(entry -> which.test(entry.getKey(), entry.getValue()))
            .toList();
    for (Map.Entry<Address, AttemptDriver> entry : leaving) {
      sessions.remove(entry.getKey());
      entry.getValue().detach();
    }
  }

  private AttemptDriver session(String entity, AttemptId attempt) {
    return sessions.computeIfAbsent(
        new Address(entity, attempt), address -> new AttemptDriver(dispatch));
  }

  private final class Performance implements AttemptEffect.Performer {
    private final AttemptDriver session;
    private final EventSink<AttemptEvent> sink;

    Performance(AttemptDriver session, EventSink<AttemptEvent> sink) {
      this.session = session;
      this.sink = sink;
    }

    @Override
    public void await(AttemptEffect.Await effect) {
      session.await(effect, sink);
    }

    @Override
    public void start(AttemptEffect.Start effect) {
      session.start(effect, sink);
    }

    @Override
    public void find(AttemptEffect.Find effect) {
      session.find(effect, sink);
    }

    @Override
    public void stop(AttemptEffect.Stop effect) {
      session.stop();
    }

    @Override
    public void forget(AttemptEffect.Forget effect) {
      sessions.remove(new Address(sink.entity(), effect.attempt()));
      session.forget();
    }
  }
}
