package turboprop.propeller.sim;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Says by plain recursion what a flow should come to. It shares no code with the engine. */
public final class Oracle {
  /** What a failed element counts as in a fold. */
  static final long GAP = -1;

  /**
   * @param values one for a node, any number for a map; empty on failure, or when skipped
   * @param causes the error's message has one of these in it, depending on what fails first
   */
  public record Verdict(Optional<List<Long>> values, Set<String> causes) {
    static Verdict of(long value) {
      return new Verdict(Optional.of(List.of(value)), Set.of());
    }

    static Verdict failed(String cause) {
      return new Verdict(Optional.empty(), Set.of(cause));
    }

    /** The same, but a failure may also have this cause. */
    public Verdict orFailingWith(String cause) {
      Set<String> more = new HashSet<>(causes);
      more.add(cause);
      return new Verdict(values, more);
    }

    public long value() {
      return values.orElseThrow().get(0);
    }
  }

  private static final Verdict SKIPPED = new Verdict(Optional.empty(), Set.of());

  private final long input;
  private final Map<String, Verdict> results = new HashMap<>();

  private Oracle(long input) {
    this.input = input;
  }

  public static Verdict evaluate(Flow flow, long input) {
    Oracle oracle = new Oracle(input);
    Set<String> causes = new HashSet<>();
    for (Call call : flow.calls()) {
      Verdict verdict = oracle.node(call);
      oracle.results.put(call.id(), verdict);
      causes.addAll(verdict.causes());
    }
    if (causes.isEmpty()) {
      return oracle.result(flow.last().id());
    }
    return flow.onFailure()
        .map(oracle::node)
        .filter(handler -> handler.values().isEmpty())
        .orElse(new Verdict(Optional.empty(), causes));
  }

  static long fold(List<Long> values) {
    return values.stream().reduce(7L, (sum, value) -> Math.floorMod(13 * sum + value, 1000L));
  }

  private Verdict node(Call call) {
    List<Ref> refs =
        call.op() instanceof Op.Fold fold
            ? fold.values()
            : call.op() instanceof Op.MapOver map
                ? map.values()
                : call.op() instanceof Op.Signal || call.op() instanceof Op.Sleep
                    ? List.of()
                    : List.of(call.x());
    boolean ready =
        Stream.concat(call.after().stream().map(this::result), refs.stream().map(this::lookUp))
            .allMatch(upstream -> upstream.values().isPresent());
    if (!ready) {
      return SKIPPED;
    }
    List<Long> values =
        refs.stream().flatMap(ref -> lookUp(ref).values().orElseThrow().stream()).toList();
    if (call.op() instanceof Op.Fold) {
      return Verdict.of(fold(values));
    }
    return call.op() instanceof Op.MapOver map
        ? map(map, values)
        : apply(call, values.isEmpty() ? 0 : values.get(0));
  }

  private Verdict apply(Call call, long x) {
    Op op = call.op();
    if (op instanceof Op.Task task) {
      return task(task, call, x);
    } else if (op instanceof Op.Dynamic dynamic) {
      Verdict body = task(dynamic.body(), call, x);
      return body.values().isEmpty() ? body : evaluate(dynamic.graph().apply(x), x);
    } else if (op instanceof Op.Sub sub) {
      return evaluate(sub.flow(), x);
    } else if (op instanceof Op.Child child) {
      return evaluate(child.flow(), x);
    } else if (op instanceof Op.Branch branch) {
      return x < branch.threshold()
          ? node(branch.small())
          : branch.large().map(this::node).orElse(Verdict.failed("too large"));
    } else if (op instanceof Op.Signal signal) {
      return signal.answer().map(Verdict::of).orElse(Verdict.failed("timeout"));
    } else if (op instanceof Op.Approve approve && !approve.answer()) {
      return Verdict.failed("rejected");
    }
    return Verdict.of(x);
  }

  private static Verdict task(Op.Task task, Call call, long x) {
    int retries = call.metadata().getRetries().getRetries();
    if (task.hangs() > retries) {
      return Verdict.failed("timeout");
    }
    if (task.hangs() + task.flakes() > retries) {
      return Verdict.failed(task.name() + " flaked");
    }
    return task.isFatalOn(x) ? Verdict.failed(task.name() + " broke") : Verdict.of(task.apply(x));
  }

  private Verdict map(Op.MapOver map, List<Long> values) {
    List<Long> outputs = new ArrayList<>();
    int succeeded = 0;
    for (long x : values) {
      Verdict element = apply(map.element(), x);
      succeeded += element.values().isPresent() ? 1 : 0;
      outputs.add(element.values().isPresent() ? element.value() : GAP);
    }
    return succeeded >= map.ratio() * (double) values.size()
        ? new Verdict(Optional.of(outputs), Set.of())
        : Verdict.failed("The map needs");
  }

  private Verdict lookUp(Ref ref) {
    if (ref instanceof Ref.Output output) {
      return result(output.node());
    }
    if (ref instanceof Ref.Elements elements) {
      return result(elements.map());
    }
    return Verdict.of(ref instanceof Ref.Constant constant ? constant.value() : input);
  }

  private Verdict result(String node) {
    return Optional.ofNullable(results.get(node)).orElseThrow();
  }
}
