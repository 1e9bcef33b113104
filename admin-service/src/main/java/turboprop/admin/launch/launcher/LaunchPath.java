package turboprop.admin.launch.launcher;

import flyteidl.admin.ExecutionSpec;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.SqlClient;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import turboprop.admin.base.error.AlreadyExists;
import turboprop.admin.base.outbox.Outbox;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.catalog.registry.Launchable;
import turboprop.admin.catalog.registry.Launchables;
import turboprop.admin.catalog.registry.Names;
import turboprop.admin.launch.admission.Admission;
import turboprop.admin.launch.admission.AdmissionLimits;
import turboprop.admin.launch.admission.PlanRule;
import turboprop.admin.launch.placement.Availability;
import turboprop.admin.launch.placement.Candidates;
import turboprop.admin.launch.settings.SettingsResolver;
import turboprop.admin.launch.store.ExecutionRow;
import turboprop.admin.launch.store.LaunchTable;
import turboprop.admin.launch.store.Launched;
import turboprop.admin.launch.store.NewExecution;
import turboprop.runtime.blob.Blobs;
import turboprop.state.v1.Outgoing;
import turboprop.v1.Data;

/**
 * The one way from an order to a stored execution. Where no limit applies it takes one read and one
 * statement that commits by itself. A launch that is refused has changed nothing.
 */
@Singleton
class LaunchPath {
  private final Pool pool;
  private final Outbox outbox;
  private final Blobs blobs;
  private final Launchables launchables;
  private final Gatherer gatherer;
  private final Admission admission;
  private final AdmissionLimits limits;
  private final Drafter drafter;
  private final Recursions recursions;
  private final LaunchMeters meters;

  private record Ready(NewExecution execution, Optional<PlanRule> skipAt) {
    boolean waits() {
      return !execution.launched().isPlaced();
    }

    List<Outgoing> records() {
      Launched launched = execution.launched();
      return waits() ? List.of() : launched.acceptance(launched.acceptedAt());
    }
  }

  LaunchPath(
      @ReactiveDataSource("admin") Pool pool,
      Outbox outbox,
      Blobs blobs,
      Launchables launchables,
      Gatherer gatherer,
      Admission admission,
      AdmissionLimits limits,
      SettingsResolver resolver,
      LaunchMeters meters) {
    this.pool = pool;
    this.outbox = outbox;
    this.blobs = blobs;
    this.launchables = launchables;
    this.gatherer = gatherer;
    this.admission = admission;
    this.limits = limits;
    this.drafter = new Drafter(resolver, limits);
    this.recursions = new Recursions(limits.ofRecursion());
    this.meters = meters;
  }

  Uni<Void> launch(Order order) {
    return prepare(pool, order).chain(ready -> counted(commit(ready)));
  }

  Uni<Void> launchIn(Transaction transaction, Order order) {
    return prepare(transaction.sql(), order).chain(ready -> counted(store(transaction, ready)));
  }

  private Uni<Void> counted(Uni<Void> creation) {
    return creation.onFailure().invoke(() -> meters.notCreated.increment());
  }

  private Uni<Ready> prepare(SqlClient sql, Order order) {
    return Uni.createFrom()
        .item(() -> target(order.spec()))
        .chain(launchables::get)
        .chain(
            target ->
                gatherer
                    .gather(sql, order.id(), target.workflowId())
                    .chain(found -> decide(sql, order, target, found)))
        .invoke(() -> meters.built.increment())
        .onFailure()
        .invoke(() -> meters.notBuilt.increment());
  }

  private static Identifier target(ExecutionSpec spec) {
    Identifier target = spec.getLaunchPlan();
    Names.check(
        target,
        target.getResourceType() == ResourceType.TASK
            ? ResourceType.TASK
            : ResourceType.LAUNCH_PLAN);
    return target;
  }

  private Uni<Ready> decide(
      SqlClient sql, Order order, Launchable target, Surroundings surroundings) {
    Draft draft = drafter.draft(order, target, surroundings, ExecutionUids.of(order), now());
    return recursions
        .admit(sql, order)
        .chain(head -> complete(order, draft, head, surroundings.availability()));
  }

  /** Its only I/O is to store inputs that are too large to travel inline. */
  private Uni<Ready> complete(
      Order order, Draft draft, Optional<Long> recursionHead, Availability availability) {
    return blobs
        .carry(draft.launch().getAccepted().getInfo().getRef(), draft.inputs())
        .map(inputs -> place(new Launched(draft.launch(), inputs, "", 0), availability))
        .chain(
            launched ->
                userInputs(order, draft, launched)
                    .map(given -> ready(order, draft, recursionHead, launched, given)));
  }

  private Uni<Data> userInputs(Order order, Draft draft, Launched launched) {
    return draft.inputs().equals(order.inputs())
        ? Uni.createFrom().item(launched.inputs())
        : blobs.carry(launched.ref(), order.inputs());
  }

  /** Leaves the execution to admission if a limit has a say, or if no cluster takes it now. */
  private Launched place(Launched launched, Availability availability) {
    Candidates candidates = Candidates.available(launched.demand(), availability);
    return limits.applyTo(launched.demand()) || candidates.isEmpty()
        ? launched
        : launched.placedAmong(candidates, launched.acceptedAt());
  }

  private static Ready ready(
      Order order, Draft draft, Optional<Long> recursionHead, Launched launched, Data userInputs) {
    return new Ready(
        new NewExecution(
            launched,
            draft.spec(),
            draft.notifications(),
            userInputs,
            draft.tags(),
            order.parent().map(ExecutionRow::id),
            order.sourceId(),
            recursionHead,
            order.replyTo()),
        draft.skipAt());
  }

  private Uni<Void> commit(Ready ready) {
    if (ready.skipAt().isPresent()) {
      return outbox.transact(transaction -> store(transaction, ready));
    }
    List<Outgoing> records = ready.records();
    return insert(pool, ready, records)
        .invoke(inserted -> inserted.outboxRow().ifPresent(row -> outbox.committed(row, records)))
        .invoke(() -> created(ready))
        .replaceWithVoid();
  }

  private Uni<Void> store(Transaction transaction, Ready ready) {
    List<Outgoing> records = ready.records();
    return skipIfFull(transaction.sql(), ready)
        .chain(() -> insert(transaction.sql(), ready, List.of()))
        .invoke(() -> records.forEach(transaction::announce))
        .invoke(() -> transaction.afterCommit(() -> created(ready)))
        .replaceWithVoid();
  }

  private void created(Ready ready) {
    meters.created.increment();
    if (ready.waits()) {
      admission.nudge();
    }
  }

  private static Uni<Void> skipIfFull(SqlClient sql, Ready ready) {
    if (ready.skipAt().isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    PlanRule rule = ready.skipAt().get();
    return LaunchTable.lockAndCount(sql, ready.execution().spec().getLaunchPlan())
        .invoke(
            unfinished -> {
              if (unfinished >= rule.max()) {
                throw new AlreadyExists(
                    "Skipped the launch of %s: its concurrency limit of %d is reached"
                        .formatted(rule.plan(), rule.max()));
              }
            })
        .replaceWithVoid();
  }

  private static Uni<LaunchTable.Inserted> insert(
      SqlClient sql, Ready ready, List<Outgoing> records) {
    return LaunchTable.insert(sql, ready.execution(), records)
        .map(
            inserted ->
                inserted.orElseThrow(
                    () ->
                        new AlreadyExists(
                            "Cannot create execution %s: it exists already"
                                .formatted(ready.execution().launched().key()))));
  }

  /** As precise as PostgreSQL, so that the row and the event agree. */
  private static Instant now() {
    return Instant.now().truncatedTo(ChronoUnit.MICROS);
  }
}
