package turboprop.admin.launch.schedule;

import turboprop.runtime.config.Configuration;

/** How many of the ticks that a schedule missed are made up. The latest ones are. */
public record ScheduleSettings(int maxCatchUp) {
  public static ScheduleSettings read(Configuration configuration) {
    return new ScheduleSettings(
        configuration.section("turboprop.admin").integer("maxCatchUpTicks", 100, 1, 10_000));
  }
}
