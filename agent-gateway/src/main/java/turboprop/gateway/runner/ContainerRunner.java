package turboprop.gateway.runner;

import turboprop.v1.InstanceStatus;
import turboprop.v1.SlotUsage;

/** The runner of tasks that bring their own container. A gateway has exactly one. */
public interface ContainerRunner extends Runner, AutoCloseable {
  SlotUsage usage();

  @Override
  default void describe(InstanceStatus.Builder heartbeat) {
    heartbeat.setSlots(usage());
  }

  @Override
  void close();
}
