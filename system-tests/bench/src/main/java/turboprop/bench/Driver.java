package turboprop.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;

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
    report("startup", Long.getLong("readyMs"), "ms", "first_result_ms", firstResult);
    Thread.sleep(5_000);
    report("idle_rss", processes.memoryMiB("VmRSS:"), "MiB");

    concurrently(Integer.getInteger("warmup"), 20);
    for (String workload : workloads) {
      Thread.sleep(2_000); // lets the engine finish background work left by the previous load
      switch (workload) {
        case "single" -> {
          Sample s = sample(50, 300, () -> chain(1));
          report(
              workload,
              s.at(50),
              "ms",
              "p99",
              s.at(99),
              "runs",
              s.runs(),
              "engine_cpu_ms_per_step",
              s.cpuMs / s.runs());
        }
        case "chain" -> {
          Sample s = sample(2, 7, () -> chain(100));
          report(
              workload,
              s.at(50) / 100,
              "ms/step",
              "min",
              s.at(0) / 100,
              "max",
              s.at(100) / 100,
              "runs",
              s.runs(),
              "engine_cpu_ms_per_step",
              s.cpuMs / s.runs() / 100);
        }
        case "fanout" -> {
          Sample s = sample(1, 3, () -> fanout(1_000));
          report(
              workload,
              s.at(50),
              "ms",
              "min",
              s.at(0),
              "max",
              s.at(100),
              "runs",
              s.runs(),
              "engine_cpu_ms_per_step",
              s.cpuMs / s.runs() / 1_000);
        }
        case "throughput" -> {
          Sample s = sample(0, 1, () -> concurrently(1_000, 100));
          report(
              workload,
              10_000 / (s.at(50) / 1_000),
              "steps/s",
              "wall_ms",
              s.at(50),
              "runs",
              s.runs(),
              "engine_cpu_ms_per_step",
              s.cpuMs / 10_000);
        }
        default -> throw new IllegalArgumentException("unknown workload " + workload);
      }
    }
    report("peak_rss", processes.memoryMiB("VmHWM:"), "MiB", "after", String.join(" ", workloads));
  }

  private int chain(int steps) throws Exception {
    int from = ids.incrementAndGet();
    int result = engine.chain("w" + from, from, steps);
    if (result != from + steps) {
      throw new IllegalStateException("w" + from + " gave " + result + ", not " + (from + steps));
    }
    return result;
  }

  private void fanout(int steps) throws Exception {
    int from = ids.incrementAndGet();
    int[] expected = new int[steps];
    Arrays.setAll(expected, i -> from + i + 1);
    if (!Arrays.equals(engine.fanout("w" + from, from, steps), expected)) {
      throw new IllegalStateException("w" + from + " gave wrong fan-out results");
    }
  }

  /** Runs ten-step chains, starting a new one whenever one ends. */
  private void concurrently(int workflows, int inFlight) throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(inFlight);
    try {
      List<Future<Integer>> results = new ArrayList<>();
      for (int i = 0; i < workflows; i++) results.add(pool.submit(() -> chain(10)));
      for (Future<Integer> result : results) result.get();
    } finally {
      pool.shutdownNow();
    }
  }

  private interface Run {
    void call() throws Exception;
  }

  private record Sample(List<Double> sortedMs, double cpuMs) {
    int runs() {
      return sortedMs.size();
    }

    /** Nearest-rank percentile. */
    double at(int percent) {
      return sortedMs.get(Math.max(0, (percent * runs() + 99) / 100 - 1));
    }
  }

  private Sample sample(int discarded, int runs, Run body) throws Exception {
    for (int i = 0; i < discarded; i++) body.call();
    double[] ms = new double[runs];
    long cpuBefore = processes.cpuMs();
    for (int i = 0; i < runs; i++) {
      long start = System.nanoTime();
      body.call();
      ms[i] = (System.nanoTime() - start) / 1e6;
    }
    return new Sample(
        Arrays.stream(ms).sorted().boxed().toList(), (double) (processes.cpuMs() - cpuBefore));
  }

  private static void report(String workload, Object value, String unit, Object... more)
      throws IOException {
    List<Object> pairs =
        new ArrayList<>(
            List.of(
                "engine",
                System.getProperty("engine"),
                "mode",
                System.getProperty("mode"),
                "workload",
                workload,
                "value",
                value,
                "unit",
                unit));
    pairs.addAll(List.of(more));
    pairs.addAll(
        List.of(
            "load1",
            Double.valueOf(Files.readAllLines(Path.of("/proc/loadavg")).get(0).split(" ")[0]),
            "cores",
            Runtime.getRuntime().availableProcessors(),
            "version",
            System.getProperty("version"),
            "config",
            System.getProperty("config")));
    List<String> fields = new ArrayList<>();
    for (int i = 0; i < pairs.size(); i += 2) {
      Object v = pairs.get(i + 1);
      String format = v instanceof String ? "\"%s\"" : v instanceof Double ? "%.2f" : "%d";
      fields.add(String.format(Locale.ROOT, "\"%s\":" + format, pairs.get(i), v));
    }
    System.out.println("{" + String.join(",", fields) + "}");
  }
}
