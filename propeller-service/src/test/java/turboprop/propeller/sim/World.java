package turboprop.propeller.sim;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import flyteidl.core.LiteralMap;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import turboprop.propeller.engine.Engine;
import turboprop.propeller.engine.EngineEvent;
import turboprop.propeller.engine.run.EngineRules;
import turboprop.runtime.machine.Topics;
import turboprop.state.v1.Outgoing;
import turboprop.v1.Data;
import turboprop.v1.ExecutionRef;
import turboprop.v1.RunSettings;
import turboprop.v1.TaskCommand;
import turboprop.v1.Transition;

/**
 * A cluster on one thread. In a calm world things happen at once and in order. In a chaotic one,
 * records are delayed, reordered and repeated, owners restart, and the store comes and goes.
 */
public final class World {
  /** Longer than any timeout of a random flow. */
  public static final Duration OUTAGE = Duration.ofHours(2);

  private record Pending(Instant due, long order, Runnable action) {}

  public final MemoryStore store = new MemoryStore();
  public final Gateway gateway = new Gateway(this);
  public final Admin admin = new Admin(this);

  final Catalog catalog = new Catalog();
  final EngineRules rules;

  private final Optional<Random> random;
  private final Map<String, Host> hosts = new LinkedHashMap<>();
  private final PriorityQueue<Pending> pending =
      new PriorityQueue<>(Comparator.comparing(Pending::due).thenComparing(Pending::order));
  private Instant now = Instant.parse("2030-01-01T00:00:00Z");
  private long actions;
  private boolean faulted;
  boolean jobsHeld;
  private Predicate<EngineEvent> faulty = input -> false;
  private Predicate<EngineEvent> heldUp = input -> false;
  private Predicate<Message> lost = record -> false;
  private BooleanSupplier outage = () -> chaos(10);

  private World(EngineRules rules, Optional<Random> random) {
    this.rules = rules;
    this.random = random;
  }

  public static World calm() {
    return calm(Tuning.DEFAULT);
  }

  public static World calm(EngineRules rules) {
    return new World(rules, Optional.empty());
  }

  public static World chaotic(EngineRules rules, Random random) {
    return new World(rules, Optional.of(random));
  }

  static void check(boolean invariant, String complaint, Object... about) {
    if (!invariant) {
      throw new AssertionError(complaint + " " + List.of(about));
    }
  }

  public History launch(Flow flow, long x) {
    return admin.launch(flow, x, RunSettings.getDefaultInstance());
  }

  /** Launches the flow and runs until nothing is left to happen. */
  public History run(Flow flow, long x) {
    History history = launch(flow, x);
    finish();
    return history;
  }

  /** Lets everything happen that is due within this time. */
  public void pass(Duration time) {
    Instant end = now.plus(time);
    while (!pending.isEmpty() && !pending.element().due().isAfter(end)) {
      step();
    }
    now = end;
  }

  /** Lets everything happen that needs no time. */
  public void settle() {
    pass(Duration.ZERO);
  }

  /** Runs until nothing is left to happen, by when every execution must have ended cleanly. */
  public void finish() {
    while (!pending.isEmpty()) {
      step();
    }
    admin.checkAllEnded();
    for (Host host : hosts.values()) {
      check(host.rows.size() == 1 && host.timers.isEmpty(), "Left behind:", host.rows, host.timers);
    }
  }

  /** Makes this row of every execution undecodable. */
  public void damage(String row) {
    hosts.values().forEach(host -> host.rows.replace(row, ByteString.fromHex("ff")));
  }

  public void restart() {
    new ArrayList<>(hosts.values()).forEach(Host::restart);
  }

  /** Restores this execution while the store is away. It has to be terminated next. */
  public void restoreToTerminate(History execution) {
    Objects.requireNonNull(hosts.get(execution.ref().getUid())).restoreToTerminate();
  }

  public void replayAsLost() {
    new ArrayList<>(hosts.values()).forEach(Host::replayAsLost);
  }

  /** Deciding on these inputs throws. */
  public void faultOn(Predicate<EngineEvent> inputs) {
    faulty = inputs;
  }

  /** These inputs are read only after an {@link #OUTAGE}, while timers go on. */
  public void holdUp(Predicate<EngineEvent> inputs) {
    heldUp = inputs;
  }

  /** Kafka loses these transitions, events, commands and statuses, and admin begins to check. */
  public void lose(Predicate<Message> records) {
    lost = records;
    admin.checks.start();
  }

  /** The result takes propeller's database back to what it holds now. */
  public Runnable backUp() {
    Map<String, Runnable> backups = new LinkedHashMap<>();
    hosts.forEach((uid, host) -> backups.put(uid, host.backUp()));
    return () -> {
      new LinkedHashMap<>(hosts)
          .forEach((uid, host) -> backups.getOrDefault(uid, host::forget).run());
      admin.expectLostState();
    };
  }

  /** From now on no job comes back, as if the store refused its blobs. */
  public void holdJobs() {
    jobsHeld = true;
  }

  public boolean hasFaulted() {
    return faulted;
  }

  /** The engine's reads and writes fail whenever this says so. */
  public void storeFails(BooleanSupplier when) {
    outage = when;
  }

  public int largestDecision() {
    return hosts.values().stream().mapToInt(host -> host.largestDecision).max().orElse(0);
  }

  public Instant now() {
    return now;
  }

  public void at(Instant time, Runnable action) {
    pending.add(new Pending(time, actions++, action));
  }

  /** Some delays are a hundred times the usual, so that news arrives well out of order. */
  void later(Runnable action) {
    int longest = chaos(10) ? 1000 : 10;
    at(now.plusMillis(random.map(dice -> dice.nextInt(longest)).orElse(0)), action);
  }

  boolean chaos(int oneIn) {
    return random.isPresent() && random.get().nextInt(oneIn) == 0;
  }

  boolean storeIsAway() {
    return outage.getAsBoolean();
  }

  /** Values as another service would send them. Any may go by reference. */
  Data toData(LiteralMap values) {
    return chaos(5)
        ? Data.newBuilder().setBlob(store.write(values.toByteString())).build()
        : store.toData(values);
  }

  boolean loses(Message record) {
    boolean isLost = lost.test(record);
    if (isLost) {
      admin.checks.noteLoss();
    }
    return isLost;
  }

  void send(ExecutionRef execution, EngineEvent input) {
    if ((input instanceof EngineEvent.FromGateway said && loses(said.status()))
        || (input instanceof EngineEvent.FromAdmin told && loses(told.event()))) {
      return;
    }
    if (heldUp.test(input)) {
      at(now.plus(OUTAGE), () -> deliver(execution, input));
    } else {
      deliver(execution, input);
    }
  }

  private void deliver(ExecutionRef execution, EngineEvent input) {
    Host host =
        hosts.computeIfAbsent(
            execution.getUid(), uid -> new Host(this, new Engine(rules), execution));
    later(
        () -> {
          if (faulty.test(input)) {
            faulted = true;
            host.fault(input);
          } else {
            host.deliver(input);
          }
        });
    if (chaos(8)) {
      at(now.plusSeconds(chaos(2) ? 0 : 7200), () -> deliver(execution, input));
    }
  }

  void publish(Outgoing record) {
    try {
      if (record.getTopic().equals(Topics.TRANSITIONS)) {
        admin.onTransition(Transition.parseFrom(record.getValue()));
      } else {
        gateway.onCommand(TaskCommand.parseFrom(record.getValue()));
      }
    } catch (InvalidProtocolBufferException e) {
      throw new AssertionError("The engine published garbage", e);
    }
  }

  private void step() {
    Pending next = pending.remove();
    now = next.due().isAfter(now) ? next.due() : now;
    next.action().run();
  }
}
