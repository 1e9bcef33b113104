package turboprop.runtime.machine;

import com.google.protobuf.ByteString;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.regex.Pattern;
import turboprop.v1.AttemptId;
import turboprop.v1.ExecutionRef;

/**
 * Where an execution's objects lie. No two executions or attempts share a folder, whatever their
 * names. Retention finds what points to an execution's data by the uid in these paths.
 */
public final class ExecutionFolders {
  /** Safe in a path or URI, and distinct also on a file system that ignores case. */
  private static final Pattern PLAIN = Pattern.compile("[a-z0-9][a-z0-9_-]{0,63}");

  private static final Pattern UNSAFE = Pattern.compile("[^A-Za-z0-9_-]");
  private static final Pattern LOG = Pattern.compile("[^/]+/\\d+(/_log(/.*)?|\\.pod\\.txt)");
  private static final int READABLE_CHARACTERS = 40;
  private static final int DIGEST_BYTES = 12;

  private ExecutionFolders() {}

  /** For the values that only the services read. */
  public static String metadata(String storeRoot, ExecutionRef execution) {
    return metadata(storeRoot, "", execution);
  }

  /**
   * For attempts' inputs, outputs, errors, decks and logs.
   *
   * @param prefix the execution's setting, which is a folder of the store, or empty
   */
  public static String metadata(String storeRoot, String prefix, ExecutionRef execution) {
    return storeRoot + "/" + (prefix.isEmpty() ? "metadata" : prefix) + "/" + path(execution);
  }

  /**
   * For files and dataframes.
   *
   * @param rawOutputPrefix the execution's setting, which may lie outside the store, or empty
   */
  public static String rawData(String storeRoot, String rawOutputPrefix, ExecutionRef execution) {
    String chosen = rawOutputPrefix.replaceFirst("/+$", "");
    return (chosen.isEmpty() ? storeRoot + "/data" : chosen) + "/" + path(execution);
  }

  /** An attempt's place in either folder: {@code node[@element]/attempt}. */
  public static String attempt(AttemptId id) {
    return segment(id.getNodeId())
        + (id.hasElement() ? "@" + id.getElement() : "")
        + "/"
        + Integer.toUnsignedString(id.getAttempt());
  }

  /** What is saved of a failed pod. It lies beside the attempt's folder, which may be sealed. */
  public static String podEvidence(String attemptFolder) {
    return attemptFolder + ".pod.txt";
  }

  /** Whether this path below an execution's metadata folder holds what a task has printed. */
  public static boolean isLog(String path) {
    return LOG.matcher(path).matches();
  }

  /** Identifies an attempt in a few characters that are safe in any name. */
  public static String fingerprint(ExecutionRef execution, AttemptId id) {
    return digest(path(execution) + "/" + attempt(id));
  }

  private static String path(ExecutionRef execution) {
    return String.join(
        "/",
        segment(execution.getId().getProject()),
        segment(execution.getId().getDomain()),
        segment(execution.getId().getName()),
        segment(execution.getUid()));
  }

  /** A name that is not plain gets a dot and a digest, which no plain name has. */
  private static String segment(String name) {
    if (PLAIN.matcher(name).matches()) {
      return name;
    }
    String readable = name.substring(0, Math.min(name.length(), READABLE_CHARACTERS));
    return "_" + UNSAFE.matcher(readable).replaceAll("_") + "." + digest(name);
  }

  private static String digest(String name) {
    byte[] hash = ContentNames.sha256(ByteString.copyFrom(name, StandardCharsets.UTF_8));
    return HexFormat.of().formatHex(hash, 0, DIGEST_BYTES);
  }
}
