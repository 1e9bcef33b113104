package turboprop.runtime.machine;

/** The names of the Kafka topics. */
public final class Topics {
  public static final String TRANSITIONS = "turboprop.transitions";
  public static final String CLUSTER_STATUS = "turboprop.cluster-status";

  private Topics() {}

  public static String executions(String cluster) {
    return "turboprop." + cluster + ".executions";
  }

  public static String taskCommands(String cluster) {
    return "turboprop." + cluster + ".task-commands";
  }

  public static String taskStatus(String cluster) {
    return "turboprop." + cluster + ".task-status";
  }
}
