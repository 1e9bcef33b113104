package turboprop.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.StringJoiner;

/** One measurement as a line of JSON, with its fields in the order in which they were added. */
final class ResultLine {
  private final StringJoiner fields = new StringJoiner(",", "{", "}");

  ResultLine(String workload, Object value, String unit) {
    with("engine", System.getProperty("engine"));
    with("mode", System.getProperty("mode"));
    with("workload", workload).with("value", value).with("unit", unit);
  }

  ResultLine with(String name, Object value) {
    String format = value instanceof String ? "\"%s\"" : value instanceof Double ? "%.2f" : "%d";
    fields.add(String.format(Locale.ROOT, "\"%s\":" + format, name, value));
    return this;
  }

  /** Ends the line with the conditions of the run. */
  void print() throws IOException {
    String load = Files.readAllLines(Path.of("/proc/loadavg")).get(0).split(" ")[0];
    with("load1", Double.valueOf(load));
    with("cores", Runtime.getRuntime().availableProcessors());
    with("version", System.getProperty("version"));
    with("config", System.getProperty("config"));
    System.out.println(fields);
  }
}
