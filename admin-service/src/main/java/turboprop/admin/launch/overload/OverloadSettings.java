package turboprop.admin.launch.overload;

import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/** When launches are refused. All but {@code maxInFlight} hold for each domain of each project. */
public record OverloadSettings(
    int launchRate, int launchBurst, int maxInFlight, int maxQueued, int maxUnfinished) {
  static final String SECTION = "turboprop.overload";

  public static OverloadSettings read(Configuration configuration) {
    Section section = configuration.section(SECTION);
    return new OverloadSettings(
        section.integer("launchRate", 1000, 1, Integer.MAX_VALUE),
        section.integer("launchBurst", 10_000, 1, Integer.MAX_VALUE),
        section.integer("maxInFlight", 2000, 1, Integer.MAX_VALUE),
        section.integer("maxQueued", 50_000, 1, Integer.MAX_VALUE),
        section.integer("maxUnfinished", 250_000, 1, Integer.MAX_VALUE));
  }
}
