package turboprop.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** The workloads and their timing, the same for every engine. Started by {@code run}. */
public final class Driver {
  /** Each method submits one workflow under a new id and blocks until its result arrives. */
  public interface Engine {
    /** Passes {@code from} through {@code steps} sequential increments. */
    int chain(String id, int from, int steps) throws Exception;

    /** Increments {@code from .. from + steps - 1} in parallel; results are in input order. */
    int[] fanout(String id, int from, int steps) throws Exception;
  }

  private final Engine engine;
  private final AtomicInteger ids = new AtomicInteger();
  private final EngineProcesses processes = EngineProcesses.of(System.getProperty("pids"));

  private Driver(Engine engine) {
    this.engine = engine;
  }

  /** Runs the named workloads and exits, with status 1 on any error or wrong result. */
  public static void run(Engine engine, String... workloads) {
    try {
      new Driver(engine).measure(workloads);
      System.exit(0);
    } catch (Exception e) {
      System.getLogger("driver").log(System.Logger.Level.ERROR, "The run failed", e);
      System.exit(1);
    }
  }

  private void measure(String... workloads) throws Exception {
    chain(1);
    long firstResult = System.currentTimeMillis() - Long.getLong("launchedAt");
    new ResultLine("startup", Long.getLong("readyMs"), "ms")
        .with("first_result_ms", firstResult)
        .print();
    Thread.sleep(5_000);
    new ResultLine("idle_rss", processes.memoryMiB("VmRSS:"), "MiB").print();

    concurrently(Integer.getInteger("warmup"), 20);
    for (String workload : workloads) {
      Thread.sleep(2_000); // lets the engine finish background work left by the previous load
      switch (workload) {
        case "single" -> {
          Sample s = sample(50, 300, run -> chain(1));
          s.print(new ResultLine(workload, s.at(50), "ms").with("p99", s.at(99)), 1);
        }
        case "chain" -> {
          Sample s = sample(2, 7, run -> chain(100));
          var line = new ResultLine(workload, s.at(50) / 100, "ms/step");
          s.print(line.with("min", s.at(0) / 100).with("max", s.at(100) / 100), 100);
        }
        case "fanout" -> {
          Sample s = sample(1, 3, run -> fanout(1_000));
          var line = new ResultLine(workload, s.at(50), "ms");
          s.print(line.with("min", s.at(0)).with("max", s.at(100)), 1_000);
        }
        case "throughput" -> {
          Sample s = sample(0, 1, run -> concurrently(1_000, 100));
          var line = new ResultLine(workload, 10_000 / (s.at(50) / 1_000), "steps/s");
          s.print(line.with("wall_ms", s.at(50)), 10_000);
        }
        default -> throw new IllegalArgumentException("unknown workload " + workload);
      }
    }
    new ResultLine("peak_rss", processes.memoryMiB("VmHWM:"), "MiB")
        .with("after", String.join(" ", workloads))
        .print();
  }

  private void chain(int steps) throws Exception {
    int from = ids.incrementAndGet();
    expect("w" + from, from + steps, engine.chain("w" + from, from, steps));
  }

  private void fanout(int steps) throws Exception {
    int from = ids.incrementAndGet();
    expectIncrements(from, steps, engine.fanout("w" + from, from, steps));
  }

  /** Runs ten-step chains, starting a new one whenever one ends. */
  private void concurrently(int workflows, int inFlight) throws Exception {
    timeEach(workflows, inFlight, run -> chain(10));
  }

  private record Sample(List<Double> sortedMs, double cpuMs) {
    void print(ResultLine line, int stepsPerRun) throws IOException {
      int runs = sortedMs.size();
      line.with("runs", runs).with("engine_cpu_ms_per_step", cpuMs / runs / stepsPerRun).print();
    }

    /** Nearest-rank percentile. */
    double at(int percent) {
      return sortedMs.get(Math.max(0, (percent * sortedMs.size() + 99) / 100 - 1));
    }
  }

  private Sample sample(int discarded, int runs, Run body) throws Exception {
    for (int i = 0; i < discarded; i++) body.call(i);
    double[] ms = new double[runs];
    long cpuBefore = processes.cpuMs();
    for (int i = 0; i < runs; i++) ms[i] = time(body, i);
    return new Sample(
        Arrays.stream(ms).sorted().boxed().toList(), (double) (processes.cpuMs() - cpuBefore));
  }

  static void expect(String name, int expected, int result) {
    if (result != expected) {
      throw new IllegalStateException(name + " gave " + result + ", not " + expected);
    }
  }

  static void expectIncrements(int from, int size, int[] results) {
    if (!Arrays.equals(results, IntStream.rangeClosed(from + 1, from + size).toArray())) {
      throw new IllegalStateException("w" + from + " gave wrong fan-out results");
    }
  }

  interface Run {
    void call(int index) throws Exception;
  }

  /** Starts a new run whenever one ends. */
  static List<Double> timeEach(int runs, int inFlight, Run body) throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(inFlight);
    try {
      List<Future<Double>> results =
          IntStream.range(0, runs).mapToObj(i -> pool.submit(() -> time(body, i))).toList();
      List<Double> times = new ArrayList<>();
      for (Future<Double> result : results) times.add(result.get());
      return times;
    } finally {
      pool.shutdownNow();
    }
  }

  static double time(Run body, int index) throws Exception {
    long start = System.nanoTime();
    body.call(index);
    return millisSince(start);
  }

  static double millisSince(long nanoTime) {
    return (System.nanoTime() - nanoTime) / 1e6;
  }
}
