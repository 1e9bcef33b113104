package turboprop.admin.history.cloudevent;

import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/** Flyte's {@code cloudEvents} section. Empty {@code brokers} mean Turboprop's own Kafka. */
public record CloudEventSettings(
    String topic, List<String> brokers, boolean isV2, Set<Subject> subjects) {

  public enum Subject {
    WORKFLOW,
    NODE,
    TASK
  }

  /** Empty if they are off. */
  public static Optional<CloudEventSettings> read(Configuration configuration) {
    Section section = configuration.section("cloudEvents");
    if (!section.bool("enable", false)) {
      return Optional.empty();
    }
    if (!section.string("type", "kafka").equalsIgnoreCase("kafka")) {
      throw section.invalid("type", "must be kafka, the only place that Turboprop publishes to");
    }
    String version = section.string("cloudEventVersion", "v1");
    if (!version.matches("[vV][12]")) {
      throw section.invalid("cloudEventVersion", "must be v1 or v2, got '" + version + "'");
    }
    boolean isV2 = version.endsWith("2");
    Section publisher = section.section("eventsPublisher");
    Set<Subject> selected = subjects(publisher);
    return Optional.of(
        new CloudEventSettings(
            topic(publisher),
            brokers(section.section("kafka")),
            isV2,
            isV2 ? EnumSet.allOf(Subject.class) : selected));
  }

  private static String topic(Section publisher) {
    String topic = publisher.requiredString("topicName");
    if (!topic.matches("\\w[\\w.-]{0,199}") || topic.startsWith("turboprop.")) {
      throw publisher.invalid(
          "topicName",
          "must be up to 200 letters, digits, '.', '_' and '-', and not start with 'turboprop.'");
    }
    return topic;
  }

  private static List<String> brokers(Section kafka) {
    List<String> brokers = kafka.strings("brokers");
    if (!brokers.stream().allMatch(broker -> broker.matches("[^\\s,/]+:\\d{1,5}"))) {
      throw kafka.invalid("brokers", "must list host:port pairs, got " + brokers);
    }
    for (String key : List.of("saslConfig.enabled", "tlsConfig.enabled")) {
      if (kafka.bool(key, false) && !brokers.isEmpty()) {
        throw kafka.invalid(
            key,
            "is not supported: without `brokers`, events go to Turboprop's own Kafka, with its"
                + " credentials");
      }
    }
    return brokers;
  }

  private static Set<Subject> subjects(Section publisher) {
    Set<Subject> subjects = EnumSet.noneOf(Subject.class);
    for (String type : publisher.strings("eventTypes")) {
      switch (type) {
        case "all", "*" -> subjects.addAll(EnumSet.allOf(Subject.class));
        case "workflow", "node", "task" ->
            subjects.add(Subject.valueOf(type.toUpperCase(Locale.ROOT)));
        default ->
            throw publisher.invalid(
                "eventTypes", "must be among workflow, node, task and all, got '" + type + "'");
      }
    }
    return subjects.isEmpty() ? EnumSet.allOf(Subject.class) : subjects;
  }
}
