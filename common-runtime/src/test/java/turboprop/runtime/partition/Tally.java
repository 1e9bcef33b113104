package turboprop.runtime.partition;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import com.google.protobuf.Int64Value;
import com.google.protobuf.InvalidProtocolBufferException;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.EntityActivity;
import turboprop.runtime.machine.Fault;
import turboprop.runtime.machine.Machine;
import turboprop.runtime.partition.shell.EventSink;
import turboprop.runtime.partition.shell.MachineShell;
import turboprop.runtime.telemetry.Stalls;
import turboprop.state.v1.Outgoing;
import turboprop.v1.ExecutionRef;

/**
 * A counter that announces what it does. It does not look out for repeats, so an input that the
 * runtime decided twice, or not at all, shows in the count. Its records read "entity event".
 */
public final class Tally
    implements Machine<Tally.State, String, String>, MachineShell<Tally.State, String, String> {
  public record State(String entity, Map<String, Long> rows) {
    long get(String row) {
      return rows.getOrDefault(row, 0L);
    }
  }

  /** The effects that were started, by entity. */
  final Map<String, EventSink<String>> jobs = new ConcurrentHashMap<>();

  final AtomicInteger failingBlobReads = new AtomicInteger();

  /** What restoring an entity waits for, or fails with. */
  final Map<String, Uni<Void>> restores = new ConcurrentHashMap<>();

  volatile boolean knowsFutureEvents;
  private final Stalls stalls = new Stalls();
  private final String topic;

  public Tally(String topic) {
    this.topic = topic;
  }

  @Override
  public void onEvent(State state, String event, Decision<String> decision) {
    switch (event) {
      case "add", "future" -> {
        set(state, "count", state.get("count") + 1, decision);
        say(state, Long.toString(state.get("count")), decision);
      }
      case "throw", "throw-twice" -> {
        set(state, "count", 1000, decision);
        say(state, "half done", decision);
        throw new IllegalStateException("a bug");
      }
      case "shout" -> say(state, "!".repeat(2_000_000), decision);
      case "store" ->
          say(
              state,
              decision
                  .store(
                      ExecutionRef.newBuilder().setUid("u").build(),
                      ByteString.copyFromUtf8("kept"))
                  .getUri(),
              decision);
      case "size" -> say(state, state.rows().size() + " rows", decision);
      case "hoard" ->
          decision.store(ExecutionRef.getDefaultInstance(), ByteString.copyFrom(new byte[9 << 20]));
      case "ring-soon" -> decision.setTimer("bell", decision.now().plusMillis(50));
      case "ring-late" -> decision.setTimer("bell", decision.now().plusSeconds(3600));
      case "hush" -> decision.cancelTimer("bell");
      case "work" -> {
        set(state, "busy", 1, decision);
        decision.perform("job");
      }
      case "worked" -> {
        state.rows().remove("busy");
        decision.delete("busy");
        say(state, "worked", decision);
      }
      case "end" -> {
        decision.clear();
        state.rows().clear();
        set(state, "ended", 1, decision);
        say(state, "ended", decision);
      }
      default -> throw new IllegalArgumentException(event);
    }
  }

  @Override
  public void onTimer(State state, String timer, Decision<String> decision) {
    say(state, timer, decision);
  }

  @Override
  public void onTakeover(State state, Decision<String> decision) {
    say(state, "taken over", decision);
  }

  @Override
  public void onFault(State state, Fault<String> fault, Decision<String> decision) {
    if (fault.event().orElseThrow().equals("throw-twice")) {
      throw new IllegalStateException("another bug");
    }
    say(state, "fault at " + state.get("count"), decision);
  }

  @Override
  public void onLoss(State state, Optional<String> event, Decision<String> decision) {
    say(state, "lost " + event.orElse("state"), decision);
  }

  @Override
  public boolean knows(String event) {
    return knowsFutureEvents || !event.equals("future");
  }

  @Override
  public boolean isTermination(String event) {
    return event.equals("end");
  }

  @Override
  public Stalls stalls() {
    return stalls;
  }

  @Override
  public EntityActivity activity(State state) {
    if (state.get("ended") > 0) {
      return EntityActivity.ENDED;
    }
    return state.get("busy") > 0 ? EntityActivity.BUSY : EntityActivity.WAITING;
  }

  @Override
  public Addressed<String> read(String topic, byte[] value) throws InvalidProtocolBufferException {
    String[] words = new String(value, UTF_8).split(" ");
    if (words.length != 2) {
      throw new InvalidProtocolBufferException("not two words");
    }
    return new Addressed<>(words[0], words[1]);
  }

  @Override
  public Uni<State> restore(String entity, Map<String, ByteString> rows) {
    if (failingBlobReads.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
      return Uni.createFrom().failure(new BlobStoreUnavailable("away", new IOException()));
    }
    return restores
        .getOrDefault(entity, Uni.createFrom().voidItem())
        .chain(() -> restoreToTerminate(entity, rows));
  }

  @Override
  public Uni<State> restoreToTerminate(String entity, Map<String, ByteString> rows) {
    State state = new State(entity, new HashMap<>());
    rows.forEach((name, value) -> state.rows().put(name, number(value)));
    return Uni.createFrom().item(state);
  }

  @Override
  public void perform(String effect, EventSink<String> sink) {
    jobs.put(sink.entity(), sink);
  }

  private static long number(ByteString row) {
    try {
      return Int64Value.parseFrom(row).getValue();
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException(e);
    }
  }

  private static void set(State state, String row, long value, Decision<String> decision) {
    state.rows().put(row, value);
    decision.put(row, Int64Value.of(value));
  }

  private void say(State state, String text, Decision<String> decision) {
    decision.publish(
        Outgoing.newBuilder()
            .setTopic(topic)
            .setKey(state.entity())
            .setId(state.entity() + "/" + text.hashCode())
            .setType("tally")
            // So that every test has records that linger, and ones that must not overtake them.
            .setRoutine(text.hashCode() % 2 == 0)
            .setValue(ByteString.copyFromUtf8(text))
            .build());
  }
}
