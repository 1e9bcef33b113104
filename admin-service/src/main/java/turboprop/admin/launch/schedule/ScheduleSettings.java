package turboprop.admin.launch.schedule;

import turboprop.runtime.config.Configuration;

/** How many of a schedule's missed ticks are launched late. The most recent ones are chosen. */
public record ScheduleSettings(int maxCatchUp) {
  public static ScheduleSettings read(Configuration configuration) {
    return new ScheduleSettings(
        configuration.section("turboprop.admin").integer("maxCatchUpTicks", 100, 1, 10_000));
  }
}
