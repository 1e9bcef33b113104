package turboprop.propeller.sim;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import turboprop.propeller.sim.Op.MapOver.Style;

/** Makes flows of every node kind, nested in any order. */
public final class RandomFlows {
  /** Longer than the clock runs while anything but a hang is going on. */
  private static final Duration TIMEOUT = Duration.ofHours(1);

  private final Random random;

  /** In one of so many places, something goes wrong. */
  private final int luck;

  private final List<Call> cachedCalls = new ArrayList<>();
  private int names;

  public RandomFlows(Random random) {
    this.random = random;
    luck = random.nextBoolean() ? 60 : 8;
  }

  public Flow flow(int depth) {
    Flow flow = graph(depth);
    flow = chance(3) ? flow.failingLate() : flow;
    return chance(4) ? flow.handledBy(callee("fn0", depth - 1)) : flow;
  }

  /**
   * A flow with timeouts at any level, in which no node waits for another. So all its work is done
   * long before any deadline, however late the results are read.
   */
  public Flow punctualFlow(int depth) {
    List<Call> calls = new ArrayList<>();
    for (int left = random.nextInt(3); left > 0; left--) {
      String id = "n" + calls.size();
      Call other =
          chance(3)
              ? punctualMap(id, depth)
              : chance(5)
                  ? Call.of(id, new Op.Sleep(Duration.ofSeconds(5)))
                  : punctualNode(id, depth);
      calls.add(other);
    }
    calls.add(punctualNode("last", depth));
    Flow flow = Flow.of(name("flow"), calls);
    return chance(3) ? flow.failingLate() : flow;
  }

  private Call punctualMap(String id, int depth) {
    Op element = depth > 0 && chance(3) ? new Op.Child(punctualFlow(depth - 1)) : punctualTask();
    List<Ref> values = List.of(Ref.INPUT, new Ref.Constant(1));
    return timed(
        Call.of(
            id,
            new Op.MapOver(
                timed(Call.of("element", element)),
                values,
                chance(2) ? 1 : 0.5f,
                0,
                Style.REFERENCE)));
  }

  private Call punctualNode(String id, int depth) {
    Op op =
        switch (random.nextInt(depth > 0 ? 8 : 4)) {
          case 0 -> new Op.Signal(name("signal"), Optional.of(random.nextLong(1000)));
          case 1 -> new Op.Approve(name("approve"), !chance(luck));
          case 4 -> new Op.Sub(punctualFlow(depth - 1));
          case 5 -> new Op.Child(punctualFlow(depth - 1));
          case 6 ->
              new Op.Branch(
                  random.nextInt(600),
                  punctualNode("n0", depth - 1),
                  Optional.of(punctualNode("n1", depth - 1)));
          case 7 -> {
            Flow graph = punctualFlow(depth - 1);
            yield new Op.Dynamic(punctualTask(), x -> graph);
          }
          default -> punctualTask();
        };
    return timed(Call.of(id, op));
  }

  private Op.Task punctualTask() {
    return new Op.Task(
        name("task"), 0, 0, chance(luck) ? 2 : 0, chance(4) ? Op.Cache.ON : Op.Cache.OFF);
  }

  private Call timed(Call call) {
    return chance(3) ? call : call.timeout(TIMEOUT.plusMinutes(random.nextInt(30)));
  }

  private Flow graph(int depth) {
    List<Call> calls = new ArrayList<>();
    List<Ref> values = new ArrayList<>(List.of(Ref.INPUT, new Ref.Constant(random.nextInt(4))));
    for (int left = 1 + random.nextInt(depth + 2); left > 0; left--) {
      String id = "n" + calls.size();
      Call call = chance(7) ? map(id, depth, values) : node(id, depth, values);
      calls.add(calls.isEmpty() || !chance(4) ? call : call.behind(pick(calls).id()));
      if (call.op() instanceof Op.MapOver) {
        calls.add(Call.of(id + "f", new Op.Fold(List.of(new Ref.Elements(id)))));
        values.add(new Ref.Output(id + "f"));
      } else if (chance(10)) {
        calls.add(
            Call.of(id + "s", new Op.Sleep(Duration.ofSeconds(random.nextInt(5)))).behind(id));
      } else {
        values.add(new Ref.Output(id));
      }
    }
    calls.add(Call.of("last", new Op.Fold(List.copyOf(values))));
    return Flow.of(name("flow"), calls);
  }

  private Call node(String id, int depth, List<Ref> values) {
    Call call =
        switch (random.nextInt(10)) {
          case 0 -> gate(id);
          case 1 -> depth > 0 ? Call.of(id, branch(depth, values)) : gate(id);
          default -> callee(id, depth);
        };
    return call.on(pick(values));
  }

  private Call callee(String id, int depth) {
    return switch (random.nextInt(depth > 0 ? 8 : 4)) {
      case 0 -> Call.of(id, new Op.Echo());
      case 4, 5 -> dynamic(id, depth);
      case 6 -> Call.of(id, new Op.Sub(flow(depth - 1))).retries(chance(4) ? 1 : 0);
      case 7 -> Call.of(id, new Op.Child(flow(depth - 1))).retries(chance(4) ? 1 : 0);
      default -> !cachedCalls.isEmpty() && chance(3) ? twin(id) : remember(task(id));
    };
  }

  private Call task(String id) {
    int hangs = chance(12) ? 1 : 0;
    int flakes = chance(5) ? 1 + random.nextInt(2) : 0;
    Op.Cache cache = chance(3) ? pick(List.of(Op.Cache.ON, Op.Cache.SERIALIZED)) : Op.Cache.OFF;
    Op.Task task = new Op.Task(name("task"), hangs, flakes, chance(luck / 2) ? 2 : 0, cache);
    Call call = Call.of(id, task).retries(Math.max(0, hangs + flakes - (chance(luck / 2) ? 1 : 0)));
    return hangs > 0 ? call.timeout(TIMEOUT) : call;
  }

  /** A dynamic task's timeout covers its graph, so one that hangs would have no sure outcome. */
  private Call dynamic(String id, int depth) {
    Call body = task(id);
    Flow graph = graph(depth - 1);
    Op.Dynamic dynamic = new Op.Dynamic(((Op.Task) body.op()).hanging(0), x -> graph);
    return remember(Call.of(id, dynamic).retries(body.metadata().getRetries().getRetries()));
  }

  private Call remember(Call call) {
    Op.Task task = call.op() instanceof Op.Dynamic dynamic ? dynamic.body() : (Op.Task) call.op();
    if (task.cache() != Op.Cache.OFF) {
      cachedCalls.add(call);
    }
    return call;
  }

  private Call twin(String id) {
    Call original = pick(cachedCalls);
    return new Call(id, original.op(), Ref.INPUT, List.of(), original.metadata());
  }

  private Call gate(String id) {
    if (random.nextBoolean()) {
      return Call.of(id, new Op.Approve(name("approve"), !chance(luck)));
    }
    Optional<Long> answer = chance(luck) ? Optional.empty() : Optional.of(random.nextLong(1000));
    return Call.of(id, new Op.Signal(name("signal"), answer)).timeout(TIMEOUT);
  }

  private Op branch(int depth, List<Ref> values) {
    Optional<Call> large =
        chance(luck) ? Optional.empty() : Optional.of(node("n1", depth - 1, values));
    return new Op.Branch(random.nextInt(600), node("n0", depth - 1, values), large);
  }

  private Call map(String id, int depth, List<Ref> values) {
    Style style = pick(List.of(Style.values()));
    Call element = style == Style.REFERENCE ? callee("element", depth - 1) : task("element");
    if (element.op() instanceof Op.Sub sub) {
      // A workflow can be mapped only through a launch plan.
      element = Call.of("element", new Op.Child(sub.flow()));
    }
    List<Ref> list = Stream.generate(() -> pick(values)).limit(random.nextInt(6)).toList();
    return Call.of(
        id, new Op.MapOver(element, list, chance(2) ? 1 : 0.5f, random.nextInt(3), style));
  }

  private String name(String kind) {
    return kind + names++;
  }

  private boolean chance(int oneIn) {
    return random.nextInt(oneIn) == 0;
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
