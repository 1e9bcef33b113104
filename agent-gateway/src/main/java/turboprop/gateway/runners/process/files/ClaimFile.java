package turboprop.gateway.runners.process.files;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** What a supervisor has written in its claim file, whose format it describes. */
public record ClaimFile(Map<String, List<Long>> lines) {
  /** Linux works out a process's start from the time of boot, which it knows only roughly. */
  private static final Duration START_TOLERANCE = Duration.ofSeconds(3);

  /** A line that a crash has cut short counts as not written. */
  static ClaimFile parse(String text) {
    Map<String, List<Long>> lines = new HashMap<>();
    text.substring(0, text.lastIndexOf('\n') + 1)
        .lines()
        .filter(line -> line.matches("[a-z]+( \\d{1,18})+"))
        .map(line -> List.of(line.split(" ")))
        .forEach(
            words -> lines.put(words.get(0), words.stream().skip(1).map(Long::valueOf).toList()));
    return new ClaimFile(lines);
  }

  /** Trust this only while the claim is locked: afterwards its id may be another process's. */
  Optional<ProcessHandle> supervisor() {
    return number("supervisor", 0).flatMap(ProcessHandle::of);
  }

  /** The task's process, if it is still the one that the supervisor started. */
  public Optional<ProcessHandle> task() {
    Instant started = Instant.ofEpochSecond(number("task", 1).orElse(0L));
    Predicate<Instant> isClose =
        at -> Duration.between(started, at).abs().compareTo(START_TOLERANCE) < 0;
    return number("task", 0)
        .flatMap(ProcessHandle::of)
        .filter(process -> process.info().startInstant().filter(isClose).isPresent());
  }

  public Optional<Long> exitCode() {
    return number("exit", 0);
  }

  public Optional<Long> signal() {
    return number("signal", 0);
  }

  /** The limit in bytes, if the task was killed for passing it. */
  public Optional<Long> exceededMemory() {
    return number("oom", 0);
  }

  /** Missing if the supervisor was killed, and so could not end the task's processes. */
  public Optional<Instant> endedAt() {
    return number("ended", 0).map(Instant::ofEpochMilli);
  }

  private Optional<Long> number(String line, int index) {
    return lines.getOrDefault(line, List.of()).stream().skip(index).findFirst();
  }
}
