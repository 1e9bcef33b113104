package turboprop.gateway.core.service;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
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

/** Keeps an {@link AttemptDriver} for each live attempt of this gateway's partitions. */
final class GatewayShell implements MachineShell<ExecutionAttempts, AttemptEvent, AttemptEffect> {
  private record Address(String entity, AttemptId attempt) {}

  private static final Duration DETACHED_RETENTION = Duration.ofMinutes(10);
  private static final int MAX_DETACHED = 100_000;

  private final String cluster;
  private final AttemptDispatcher dispatcher;
  private final Map<Address, AttemptDriver> drivers = new ConcurrentHashMap<>();

  /** If a partition comes back without its last commits, only this knows where their work runs. */
  private final Cache<Address, AttemptDriver.WorkLocation> detached =
      Caffeine.newBuilder().expireAfterWrite(DETACHED_RETENTION).maximumSize(MAX_DETACHED).build();

  GatewayShell(String cluster, AttemptDispatcher dispatcher) {
    this.cluster = cluster;
    this.dispatcher = dispatcher;
  }

  int liveAttempts() {
    return drivers.size();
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
        .invoke(() -> detach((address, driver) -> address.entity().equals(entity)));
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
    return dispatcher.stalls();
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
    AttemptDriver driver = driver(Records.entity(command.getExecution()), command.getAttempt());
    return new AttemptEvent.Commanded(command, driver.admit(launch));
  }

  @Override
  public void perform(AttemptEffect effect, EventSink<AttemptEvent> sink) {
    AttemptDriver driver = driver(sink.entity(), effect.attempt());
    if (effect instanceof AttemptEffect.Forget) {
      drivers.remove(new Address(sink.entity(), effect.attempt()));
    }
    driver.perform(
        effect instanceof AttemptEffect.Find find ? located(sink.entity(), find) : effect, sink);
  }

  private AttemptEffect.Find located(String entity, AttemptEffect.Find find) {
    AttemptDriver.WorkLocation known = detached.asMap().remove(new Address(entity, find.attempt()));
    return known == null || !find.isPlacementLost()
        ? find
        : new AttemptEffect.Find(
            find.execution(), find.attempt(), find.launch(), known.placement(), known.handle());
  }

  @Override
  public Uni<Void> quiesce(Set<Integer> partitions) {
    CompletableFuture<?>[] settled =
        drivers.values().stream()
            .filter(driver -> driver.partition().filter(partitions::contains).isPresent())
            .map(AttemptDriver::settle)
            .toArray(CompletableFuture<?>[]::new);
    return Uni.createFrom().completionStage(CompletableFuture.allOf(settled));
  }

  /** A driver with no partition is left over from a batch that was not committed. */
  @Override
  public void released(Set<Integer> partitions) {
    detach((address, driver) -> driver.partition().map(partitions::contains).orElse(true));
  }

  private void detach(BiPredicate<Address, AttemptDriver> which) {
    drivers.forEach(
        (address, driver) -> {
          if (which.test(address, driver)) {
            drivers.remove(address);
            driver.location().ifPresent(location -> detached.put(address, location));
            driver.detach();
          }
        });
  }

  private AttemptDriver driver(String entity, AttemptId attempt) {
    return drivers.computeIfAbsent(
        new Address(entity, attempt), address -> new AttemptDriver(dispatcher));
  }
}
