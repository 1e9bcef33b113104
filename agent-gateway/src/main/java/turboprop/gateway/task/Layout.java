package turboprop.gateway.task;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.regex.Pattern;
import turboprop.v1.AttemptId;
import turboprop.v1.ExecutionRef;

/**
 * Where one attempt's files lie. No two attempts share a folder, whatever their names.
 *
 * @param folder the attempt's own folder in the blob store
 * @param outputPrefix where the task leaves its outcome
 * @param rawOutputPrefix where the task stores files and dataframes
 */
public record Layout(String folder, String outputPrefix, String rawOutputPrefix) {
  /** Safe in a path or URI, and distinct also on a file system that ignores case. */
  private static final Pattern PLAIN = Pattern.compile("[a-z0-9][a-z0-9_-]{0,63}");

  private static final Pattern UNSAFE = Pattern.compile("[^A-Za-z0-9_-]");
  private static final int READABLE_CHARACTERS = 40;
  private static final int DIGEST_BYTES = 12;

  public static Layout of(String storeRoot, Attempt attempt) {
    String path = path(attempt.execution(), attempt.id());
    String folder = storeRoot + "/metadata/" + path;
    String chosen = attempt.settings().getRawOutputPrefix().replaceFirst("/+$", "");
    String raw = (chosen.isEmpty() ? storeRoot + "/data" : chosen) + "/" + path;
    return new Layout(folder, attempt.launch().getAppendsIndex() ? folder + "/0" : folder, raw);
  }

  /** Tells an attempt from every other in a few characters that are safe in any name. */
  public static String fingerprint(Attempt attempt) {
    return digest(path(attempt.execution(), attempt.id()));
  }

  /** A relative path of the form {@code project/domain/name/uid/node[@element]/attempt}. */
  private static String path(ExecutionRef execution, AttemptId id) {
    return String.join(
        "/",
        segment(execution.getId().getProject()),
        segment(execution.getId().getDomain()),
        segment(execution.getId().getName()),
        segment(execution.getUid()),
        segment(id.getNodeId()) + (id.hasElement() ? "@" + id.getElement() : ""),
        Integer.toUnsignedString(id.getAttempt()));
  }

  public String inputs() {
    return folder + "/inputs.pb";
  }

  public String template() {
    return folder + "/task.pb";
  }

  public String outputs() {
    return outputPrefix + "/outputs.pb";
  }

  public String error() {
    return outputPrefix + "/error.pb";
  }

  public String futures() {
    return outputPrefix + "/futures.pb";
  }

  /** flytekit does not append an element's index to this one. */
  public String deck() {
    return folder + "/deck.html";
  }

  public String checkpoints() {
    return rawOutputPrefix + "/_flytecheckpoints";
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
    try {
      byte[] hash =
          MessageDigest.getInstance("SHA-256").digest(name.getBytes(StandardCharsets.UTF_8));
      return HexFormat.of().formatHex(hash, 0, DIGEST_BYTES);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JDK has SHA-256", e);
    }
  }
}
