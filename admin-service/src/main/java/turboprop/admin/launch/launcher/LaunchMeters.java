package turboprop.admin.launch.launcher;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.inject.Singleton;

/** The counters of launching, registered at once so that each shows its zero. */
@Singleton
class LaunchMeters {
  final Counter built;
  final Counter notBuilt;
  final Counter invalidId;
  final Counter created;
  final Counter notCreated;
  final Counter notTerminated;
  final Counter lateAdmissions;
  final Counter lateSlots;

  LaunchMeters(MeterRegistry registry) {
    built = registry.counter("turboprop.admin.build_success");
    notBuilt = registry.counter("turboprop.admin.build_failure");
    invalidId = registry.counter("turboprop.admin.invalid_execution_id");
    created = registry.counter("turboprop.admin.execution_creation_success");
    notCreated = registry.counter("turboprop.admin.execution_creation_failure");
    notTerminated = registry.counter("turboprop.admin.execution_termination_failure");
    lateAdmissions = registry.counter("turboprop.admin.budget_overrun", "queue", "admission");
    lateSlots = registry.counter("turboprop.admin.budget_overrun", "queue", "slot");
  }
}
