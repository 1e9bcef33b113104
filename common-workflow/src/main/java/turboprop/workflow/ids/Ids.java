package turboprop.workflow.ids;

import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;

/** The ids of nested nodes, attempts and child executions, in the shapes that Flyte gives them. */
public final class Ids {
  /** The node whose outputs are a graph's inputs. */
  public static final String START_NODE = "start-node";

  /** The node whose inputs are a graph's outputs. */
  public static final String END_NODE = "end-node";

  private static final int MAX_NESTED_ID = 20;
  private static final int MAX_ATTEMPT_NAME = 50;
  private static final int MAX_CHILD_NAME = 20;
  private static final int MAX_SINGLE_TASK_NODE = 63;
  private static final String ALPHABET = "abcdefghijklmnopqrstuvwxyz123456";
  private static final Pattern NOT_IN_NODE_ID = Pattern.compile("[^A-Za-z0-9-]");
  private static final Pattern EXECUTION_NAME = Pattern.compile("[a-z][a-z0-9-]*");

  private Ids() {}

  /**
   * The id of a node inside another, as Flyte gives it. A long id becomes a 32-bit hash, and among
   * 100,000 of those two are more likely than not to be equal, so the caller must check.
   */
  public static String nested(String parentId, int parentAttempt, String ownId) {
    String id = parentId + "-" + parentAttempt + "-" + ownId;
    return id.length() <= MAX_NESTED_ID ? id : hash32(id);
  }

  /** Names an attempt's pod and data folder. Executions share those spaces, so the hash is wide. */
  public static String attemptName(String executionName, String nodeId, int attempt) {
    String name = executionName + "-" + nodeId + "-" + attempt;
    return name.length() <= MAX_ATTEMPT_NAME ? name : hash64(name);
  }

  /** A valid execution name, whatever characters the node's id has. */
  public static String childExecution(String parentName, String nodeId, int attempt) {
    String name = parentName + "-" + nodeId + "-" + attempt;
    return name.length() <= MAX_CHILD_NAME && EXECUTION_NAME.matcher(name).matches()
        ? name
        : hash64(name);
  }

  /** The id of the one node in a single-task execution. */
  public static String singleTaskNode(String taskName) {
    String end = taskName.substring(Math.max(0, taskName.length() - MAX_SINGLE_TASK_NODE));
    String id = NOT_IN_NODE_ID.matcher(end).replaceAll("");
    // Clients skip any node whose id contains that of a system node.
    return id.isEmpty() || id.contains(START_NODE) || id.contains(END_NODE) ? "n0" : id;
  }

  /** The letter f, then the text's 32-bit FNV-1a hash in base 32. */
  public static String hash32(String text) {
    int hash = 0x811c9dc5;
    for (byte b : text.getBytes(StandardCharsets.UTF_8)) {
      hash = (hash ^ (b & 0xff)) * 0x01000193;
    }
    return encode((long) hash << Integer.SIZE, Integer.SIZE);
  }

  /** The letter f, then the text's 64-bit FNV-1a hash in base 32. */
  public static String hash64(String text) {
    long hash = 0xcbf29ce484222325L;
    for (byte b : text.getBytes(StandardCharsets.UTF_8)) {
      hash = (hash ^ (b & 0xff)) * 0x100000001b3L;
    }
    return encode(hash, Long.SIZE);
  }

  private static String encode(long leftAligned, int bits) {
    var encoded = new StringBuilder("f");
    for (int done = 0; done < bits; done += 5) {
      encoded.append(ALPHABET.charAt((int) ((leftAligned << done) >>> (Long.SIZE - 5))));
    }
    return encoded.toString();
  }
}
