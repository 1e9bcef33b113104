package turboprop.runtime.topic;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.jboss.logging.Logger;

/**
 * A topic to create, with as many of its settings as the broker allows. Managed brokers refuse
 * some.
 *
 * @param replicas empty for the broker's default
 * @param settings the most important first
 */
public record WantedTopic(
    String name, int partitions, Optional<Short> replicas, List<TopicSetting> settings) {
  private static final Logger LOG = Logger.getLogger(WantedTopic.class);

  /** A setting, with its values in order of preference. */
  public record TopicSetting(String key, List<String> values) {
    public static TopicSetting of(String key, Object value) {
      return new TopicSetting(key, List.of(value.toString()));
    }
  }

  /** Blocks. If every choice of settings is refused, it throws the first refusal. */
  public CreateTopicsResult create(Admin admin) throws ExecutionException, InterruptedException {
    List<ExecutionException> refusals = new ArrayList<>();
    for (Map<String, String> choice : choices()) {
      NewTopic topic = new NewTopic(name, Optional.of(partitions), replicas).configs(choice);
      CreateTopicsResult result = admin.createTopics(List.of(topic));
      try {
        result.all().get();
        if (!refusals.isEmpty()) {
          LOG.infof(
              "Created topic %s with only the settings %s, because the broker refused more: %s",
              name, choice, refusals.get(0).getMessage());
        }
        return result;
      } catch (ExecutionException e) {
        if (!(e.getCause() instanceof PolicyViolationException
            || e.getCause() instanceof InvalidConfigurationException)) {
          throw e;
        }
        refusals.add(e);
      }
    }
    throw refusals.get(0);
  }

  /** From all settings down to none, giving up the less important ones first. */
  private List<Map<String, String>> choices() {
    List<Map<String, String>> choices = List.of(Map.of());
    for (TopicSetting setting : settings) {
      List<Map<String, String>> longer = new ArrayList<>();
      for (Map<String, String> choice : choices) {
        for (String value : setting.values()) {
          Map<String, String> with = new HashMap<>(choice);
          with.put(setting.key(), value);
          longer.add(with);
        }
        longer.add(choice);
      }
      choices = longer;
    }
    return choices;
  }
}
