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
import turboprop.admin.base.name.IdentifierRules;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.base.signing.SigningKey;
import turboprop.admin.base.signing.TaskKeys;
import turboprop.admin.catalog.registry.Launchables;
import turboprop.admin.catalog.registry.Launchables.Launchable;
import turboprop.admin.launch.admission.AdmissionLimits;
import turboprop.admin.launch.admission.AdmissionQueue;
import turboprop.admin.launch.admission.PlanRule;
import turboprop.admin.launch.launcher.LaunchDecider.LaunchDraft;
import turboprop.admin.launch.placement.Availability;
import turboprop.admin.launch.placement.Candidates;
import turboprop.admin.launch.settings.SettingsResolver;
import turboprop.admin.store.ExecutionRow;
import turboprop.admin.store.ExecutionTable;
import turboprop.admin.store.ExecutionTable.NewExecution;
import turboprop.admin.store.LaunchedExecution;
import turboprop.runtime.blob.Blobs;
import turboprop.state.v1.Outgoing;
import turboprop.v1.Data;

/**
 * Turns every kind of launch into a stored execution. Where no limit applies, that takes one read
 * and one statement that commits by itself. A launch that is refused has changed nothing.
 */
@Singleton
class LaunchPath {
  private final Pool pool;
  private final AdminOutbox outbox;
  private final Blobs blobs;
  private final Launchables launchables;
  private final LaunchContextReader contexts;
  private final AdmissionQueue admission;
  private final AdmissionLimits limits;
  private final LaunchDecider decider;
  private final RecursionLimit recursions;
  private final LaunchMeters meters;
  private final TaskKeys taskKeys;

  private record PreparedLaunch(NewExecution execution, Optional<PlanRule> skipAt) {
    boolean waits() {
      return !execution.launched().isPlaced();
    }

    List<Outgoing> records() {
      LaunchedExecution launched = execution.launched();
      return waits() ? List.of() : launched.acceptance(launched.acceptedAt());
    }
  }

  LaunchPath(
      @ReactiveDataSource("admin") Pool pool,
      AdminOutbox outbox,
      Blobs blobs,
      Launchables launchables,
      LaunchContextReader contexts,
      AdmissionQueue admission,
      AdmissionLimits limits,
      SettingsResolver resolver,
      LaunchMeters meters,
      SigningKey key) {
    this.pool = pool;
    this.outbox = outbox;
    this.blobs = blobs;
    this.launchables = launchables;
    this.contexts = contexts;
    this.admission = admission;
    this.limits = limits;
    this.decider = new LaunchDecider(resolver, limits);
    this.recursions = new RecursionLimit(limits.ofRecursion());
    this.meters = meters;
    this.taskKeys = new TaskKeys(key);
  }

  Uni<Void> launch(LaunchOrder order) {
    return prepare(pool, order).chain(ready -> counted(commit(ready)));
  }

  Uni<Void> launchIn(Transaction transaction, LaunchOrder order) {
    return prepare(transaction.sql(), order).chain(ready -> counted(store(transaction, ready)));
  }

  private Uni<Void> counted(Uni<Void> creation) {
    return creation.onFailure().invoke(() -> meters.notCreated.increment());
  }

  private Uni<PreparedLaunch> prepare(SqlClient sql, LaunchOrder order) {
    return Uni.createFrom()
        .item(() -> target(order.spec()))
        .chain(launchables::get)
        .chain(
            target ->
                contexts
                    .gather(sql, order.id(), target.workflowId())
                    .chain(found -> decide(sql, order, target, found)))
        .invoke(() -> meters.built.increment())
        .onFailure()
        .invoke(() -> meters.notBuilt.increment());
  }

  private static Identifier target(ExecutionSpec spec) {
    Identifier target = spec.getLaunchPlan();
    IdentifierRules.check(
        target,
        target.getResourceType() == ResourceType.TASK
            ? ResourceType.TASK
            : ResourceType.LAUNCH_PLAN);
    return target;
  }

  private Uni<PreparedLaunch> decide(
      SqlClient sql, LaunchOrder order, Launchable target, LaunchContext context) {
    String uid = ExecutionUids.of(order);
    String taskKey = order.access().isPresent() ? taskKeys.of(uid) : "";
    LaunchDraft draft = decider.draft(order, target, context, uid, taskKey, now());
    return recursions
        .admit(sql, order)
        .chain(head -> complete(order, draft, head, context.availability()));
  }

  /** Its only I/O is to store inputs that are too large to travel inline. */
  private Uni<PreparedLaunch> complete(
      LaunchOrder order,
      LaunchDraft draft,
      Optional<Long> recursionHead,
      Availability availability) {
    return blobs
        .carry(draft.launch().getAccepted().getInfo().getRef(), draft.inputs())
        .map(inputs -> place(new LaunchedExecution(draft.launch(), inputs, "", 0), availability))
        .chain(
            launched ->
                userInputs(order, draft, launched)
                    .map(given -> ready(order, draft, recursionHead, launched, given)));
  }

  private Uni<Data> userInputs(LaunchOrder order, LaunchDraft draft, LaunchedExecution launched) {
    return draft.inputs().equals(order.inputs())
        ? Uni.createFrom().item(launched.inputs())
        : blobs.carry(launched.ref(), order.inputs());
  }

  /** Leaves the execution waiting if a limit applies to it, or if no cluster takes it now. */
  private LaunchedExecution place(LaunchedExecution launched, Availability availability) {
    Candidates candidates = Candidates.available(launched.demand(), availability);
    return limits.applyTo(launched.demand()) || candidates.isEmpty()
        ? launched
        : candidates.place(launched, launched.acceptedAt());
  }

  private static PreparedLaunch ready(
      LaunchOrder order,
      LaunchDraft draft,
      Optional<Long> recursionHead,
      LaunchedExecution launched,
      Data userInputs) {
    return new PreparedLaunch(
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

  private Uni<Void> commit(PreparedLaunch ready) {
    if (ready.skipAt().isPresent()) {
      return outbox.transact(transaction -> store(transaction, ready));
    }
    List<Outgoing> records = ready.records();
    return insert(pool, ready, records)
        .invoke(inserted -> inserted.outboxRow().ifPresent(row -> outbox.committed(row, records)))
        .invoke(() -> created(ready))
        .replaceWithVoid();
  }

  private Uni<Void> store(Transaction transaction, PreparedLaunch ready) {
    List<Outgoing> records = ready.records();
    return skipIfFull(transaction.sql(), ready)
        .chain(() -> insert(transaction.sql(), ready, List.of()))
        .invoke(() -> records.forEach(transaction::announce))
        .invoke(() -> transaction.afterCommit(() -> created(ready)))
        .replaceWithVoid();
  }

  private void created(PreparedLaunch ready) {
    meters.created.increment();
    if (ready.waits()) {
      admission.nudge();
    }
  }

  private static Uni<Void> skipIfFull(SqlClient sql, PreparedLaunch ready) {
    if (ready.skipAt().isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    PlanRule rule = ready.skipAt().get();
    return ExecutionTable.lockAndCount(sql, ready.execution().spec().getLaunchPlan())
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

  private static Uni<ExecutionTable.Inserted> insert(
      SqlClient sql, PreparedLaunch ready, List<Outgoing> records) {
    String key = ready.execution().launched().key();
    return ExecutionTable.insert(sql, ready.execution(), records)
        .map(
            inserted ->
                inserted.orElseThrow(
                    () ->
                        new AlreadyExists(
                            "Cannot create execution " + key + ": it exists already")));
  }

  /** Truncated to PostgreSQL's precision, so that the row and the event agree. */
  private static Instant now() {
    return Instant.now().truncatedTo(ChronoUnit.MICROS);
  }
}
