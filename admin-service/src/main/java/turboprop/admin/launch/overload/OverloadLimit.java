package turboprop.admin.launch.overload;

enum OverloadLimit {
  RATE("launchRate", "more than %d launches a second come for its project and domain"),
  IN_FLIGHT("maxInFlight", "%d launches are being stored right now"),
  QUEUED("maxQueued", "%d executions of its project and domain have not started yet"),
  UNFINISHED("maxUnfinished", "%d executions of its project and domain have not ended yet");

  final String key;
  private final String cause;

  OverloadLimit(String key, String cause) {
    this.key = key;
    this.cause = cause;
  }

  String explain(OverloadSettings settings) {
    int value =
        switch (this) {
          case RATE -> settings.launchRate();
          case IN_FLIGHT -> settings.maxInFlight();
          case QUEUED -> settings.maxQueued();
          case UNFINISHED -> settings.maxUnfinished();
        };
    return "%s (%s.%s)".formatted(cause.formatted(value), OverloadSettings.SECTION, key);
  }
}
