package turboprop.cli.importer;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.function.Supplier;

/** Prints and counts the result of each item of an import. In a dry run it skips the writes. */
final class ImportReport {
  enum ItemKind {
    PROJECT,
    ATTRIBUTE,
    TASK,
    WORKFLOW,
    LAUNCH_PLAN,
    NAMED_ENTITY,
    ACTIVATION,
    SCHEDULE;

    String noun() {
      return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
  }

  enum CopyResult {
    COPIED,
    PRESENT,
    HELD,
    FAILED
  }

  private record CountKey(ItemKind kind, CopyResult result) {}

  private final Multiset<CountKey> counts = HashMultiset.create();
  private final PrintWriter out;
  private final PrintWriter err;
  private final boolean dryRun;

  ImportReport(PrintWriter out, PrintWriter err, boolean dryRun) {
    this.out = out;
    this.err = err;
    this.dryRun = dryRun;
  }

  int count(ItemKind kind, CopyResult result) {
    return counts.count(new CountKey(kind, result));
  }

  boolean hasFailures() {
    return counts.elementSet().stream().anyMatch(key -> key.result == CopyResult.FAILED);
  }

  /** Every write to the target goes through here. */
  void write(Runnable change) {
    if (!dryRun) {
      change.run();
    }
  }

  /** Copies one item, and returns whether that succeeded. */
  boolean attempt(ItemKind kind, String name, Supplier<CopyResult> work) {
    try {
      CopyResult result = work.get();
      counts.add(new CountKey(kind, result));
      if (result == CopyResult.COPIED) {
        say("%s %s %s".formatted(dryRun ? "Would copy" : "Copied", kind.noun(), name));
      }
      return true;
    } catch (CopyException failure) {
      fail(kind, name, String.valueOf(failure.getMessage()));
      return false;
    }
  }

  void fail(ItemKind kind, String name, String cause) {
    counts.add(new CountKey(kind, CopyResult.FAILED));
    err.println(printable("turboprop: Cannot copy %s %s: %s".formatted(kind.noun(), name, cause)));
  }

  void say(String line) {
    out.println(printable(line));
  }

  /** Names and messages come from a server, so their control characters are removed. */
  static String printable(String text) {
    return text.replaceAll("\\p{Cc}+", " ");
  }
}
