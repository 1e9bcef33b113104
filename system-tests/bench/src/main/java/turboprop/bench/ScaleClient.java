package turboprop.bench;

import flyteidl.core.Identifier;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The client of {@code bench.scale}. Its argument is admin's port. Each line of input is a command
 * with whole numbers, and each line of output is its answer, as a JSON list of numbers. Times are
 * in milliseconds. Any error or wrong result ends the process with status 1.
 */
public final class ScaleClient {
  private static final int LAUNCHES_IN_FLIGHT = 100;
  private static final long PAUSE_AFTER_REFUSAL_MS = 100;

  private final Executions executions;
  private final TurbopropPeer peer;
  private final Identifier graph;
  private final Identifier gate;
  private final Map<Integer, Identifier> cachedChains = new ConcurrentHashMap<>();
  private final AtomicInteger ids = new AtomicInteger();

  private ScaleClient(Executions executions) {
    this.executions = executions;
    peer = new TurbopropPeer(executions);
    executions.register(Workflows.cachedIncrement());
    executions.register(Workflows.spread());
    graph = executions.register(Workflows.dynamic());
    gate = executions.register(Workflows.gate());
  }

  public static void main(String[] args) {
    try {
      var client = new ScaleClient(new Executions(Integer.parseInt(args[0])));
      var commands = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      for (String line = commands.readLine(); line != null; line = commands.readLine()) {
        String[] words = line.split(" ");
        int[] numbers = Arrays.stream(words).skip(1).mapToInt(Integer::parseInt).toArray();
        System.out.println(client.answer(words[0], numbers));
      }
      System.exit(0);
    } catch (Exception e) {
      System.getLogger("client").log(System.Logger.Level.ERROR, "The run failed", e);
      System.exit(1);
    }
  }

  private List<? extends Number> answer(String command, int[] n) throws Exception {
    return switch (command) {
      case "chains" -> Driver.timeEach(n[1], n[2], run -> chain(n[0]));
      case "cached" -> Driver.timeEach(n[1], 1, run -> cachedChain(n[0]));
      case "maps" -> Driver.timeEach(n[1], 1, run -> map(n[0]));
      case "graphs" -> Driver.timeEach(n[1], 1, run -> graph(n[0]));
      case "singles-during-map" -> singlesDuringMap(n[0]);
      case "park" -> List.of(park(n[0]));
      case "release" -> Driver.timeEach(n[0], n[0], run -> release(run * n[1]));
      default -> throw new IllegalArgumentException("unknown command " + command);
    };
  }

  private void chain(int steps) {
    int from = ids.incrementAndGet();
    Driver.expect("w" + from, from + steps, peer.chain("w" + from, from, steps));
  }

  /** Always from the same number, so every run but the first finds each step in the cache. */
  private void cachedChain(int steps) {
    Identifier plan =
        cachedChains.computeIfAbsent(steps, n -> executions.register(Workflows.cachedChain(n)));
    String name = "w" + ids.incrementAndGet();
    Driver.expect(name, steps, Workflows.number(executions.run(name, plan, Workflows.literal(0))));
  }

  private void map(int size) {
    int from = ids.incrementAndGet();
    Driver.expectIncrements(from, size, peer.fanout("w" + from, from, size));
  }

  private void graph(int size) {
    int from = ids.incrementAndGet();
    int[] results =
        Workflows.numbers(executions.run("w" + from, graph, Workflows.range(from, size)));
    Driver.expectIncrements(from, size, results);
  }

  /** The map's time, and then those of the one-step executions that ran in turn beside it. */
  private List<Double> singlesDuringMap(int size) throws Exception {
    long start = System.nanoTime();
    CompletableFuture<Double> map =
        CompletableFuture.runAsync(() -> map(size)).thenApply(done -> Driver.millisSince(start));
    List<Double> times = new ArrayList<>();
    do {
      long launched = System.nanoTime();
      chain(1);
      times.add(Driver.millisSince(launched));
    } while (!map.isDone());
    times.add(0, map.get());
    return times;
  }

  /** Launches executions that wait for a signal, and counts the launches refused for overload. */
  private int park(int count) throws Exception {
    var refusals = new AtomicInteger();
    Driver.timeEach(
        count,
        LAUNCHES_IN_FLIGHT,
        index -> {
          while (!tryToPark(index)) {
            refusals.incrementAndGet();
            Thread.sleep(PAUSE_AFTER_REFUSAL_MS);
          }
        });
    return refusals.get();
  }

  private boolean tryToPark(int index) {
    try {
      executions.launch("g" + index, gate, Workflows.literal(0));
      return true;
    } catch (StatusRuntimeException e) {
      if (e.getStatus().getCode() == Status.Code.RESOURCE_EXHAUSTED) {
        return false;
      }
      throw e;
    }
  }

  private void release(int index) {
    String name = "g" + index;
    executions.signal(name, Workflows.literal(index + 1));
    Driver.expect(name, index + 1, Workflows.number(executions.awaitOutput(name)));
  }
}
