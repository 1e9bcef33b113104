package turboprop.gateway.core.runner;

import java.util.List;
import turboprop.v1.InstanceStatus;
import turboprop.v1.SlotUsage;

/** The runner of tasks that bring their own container. A gateway has exactly one. */
public interface ContainerRunner extends Runner, AutoCloseable {
  SlotUsage usage();

  @Override
  default List<TaskPlugin> plugins() {
    return List.of(TaskPlugin.CONTAINER);
  }

  /** What the host lacks to keep tasks apart, a sentence each. */
  default List<String> limitations() {
    return List.of();
  }

  @Override
  default void describe(InstanceStatus.Builder heartbeat) {
    heartbeat.setSlots(usage()).addAllLimitations(limitations());
  }

  @Override
  void close();
}
