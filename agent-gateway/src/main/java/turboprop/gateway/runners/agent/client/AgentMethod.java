package turboprop.gateway.runners.agent.client;

import java.time.Duration;

/** The calls that the gateway makes to an agent. */
public enum AgentMethod {
  LIST("ListAgents", Duration.ofSeconds(10)),
  /** Generous, because a Create that times out may leave a job that nobody can delete. */
  CREATE("CreateTask", Duration.ofMinutes(5)),
  GET("GetTask", Duration.ofMinutes(1)),
  DELETE("DeleteTask", Duration.ofMinutes(1)),
  /** The whole job runs within this call, so only the task's own timeout ends it. */
  EXECUTE("ExecuteTaskSync", Duration.ZERO);

  public final String method;

  /** Applies where the configuration names none. Zero means no deadline. */
  final Duration defaultTimeout;

  AgentMethod(String method, Duration defaultTimeout) {
    this.method = method;
    this.defaultTimeout = defaultTimeout;
  }
}
