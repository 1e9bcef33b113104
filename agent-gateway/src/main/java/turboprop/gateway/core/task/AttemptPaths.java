package turboprop.gateway.core.task;

import turboprop.runtime.machine.ExecutionFolders;

/**
 * Where one attempt's files lie. No two attempts share a folder, whatever their names.
 *
 * @param folder the attempt's own folder in the blob store
 * @param outputPrefix where the task leaves its outcome
 * @param rawOutputPrefix where the task stores files and dataframes
 */
public record AttemptPaths(String folder, String outputPrefix, String rawOutputPrefix) {
  public static AttemptPaths of(String storeRoot, Attempt attempt) {
    String place = "/" + ExecutionFolders.attempt(attempt.id());
    String prefix = attempt.settings().getMetadataPrefix();
    String folder = ExecutionFolders.metadata(storeRoot, prefix, attempt.execution()) + place;
    String rawPrefix = attempt.settings().getRawOutputPrefix();
    String raw = ExecutionFolders.rawData(storeRoot, rawPrefix, attempt.execution()) + place;
    return new AttemptPaths(
        folder, attempt.launch().getAppendsIndex() ? folder + "/0" : folder, raw);
  }

  /** Tells an attempt from every other in a few characters that are safe in any name. */
  public static String fingerprint(Attempt attempt) {
    return ExecutionFolders.fingerprint(attempt.execution(), attempt.id());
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

  /** For a copy of the checkpoints of an attempt that may still be writing them. */
  public String copiedCheckpoints() {
    return checkpoints() + "-copy";
  }
}
