package turboprop.runtime.topic;

import io.quarkus.runtime.ShutdownEvent;
import io.smallrye.reactive.messaging.kafka.KafkaClientService;
import jakarta.annotation.Priority;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.enterprise.context.BeforeDestroyed;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.MemberToRemove;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.jboss.logging.Logger;

/**
 * Leaves the consumer groups on a clean stop. A consumer with a stable instance id does not do that
 * by itself, and its partitions would lie idle until its session timed out.
 */
@Singleton
class StaticMembership {
  private static final Logger LOG = Logger.getLogger(StaticMembership.class);
  private static final int AFTER_CONSUMERS_CLOSE = 100;
  private static final int TIMEOUT_MILLIS = 2000;

  private final KafkaAdmins admins;
  private final Map<String, String> instanceByGroup = new HashMap<>();

  StaticMembership(KafkaAdmins admins) {
    this.admins = admins;
  }

  void noteGroups(@Observes ShutdownEvent event, KafkaClientService clients) {
    for (String channel : clients.getConsumerChannels()) {
      Map<String, ?> config = clients.getConsumer(channel).configuration();
      if (config.get(ConsumerConfig.GROUP_ID_CONFIG) instanceof String group
          && config.get(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG) instanceof String instance) {
        instanceByGroup.put(group, instance);
      }
    }
  }

  void leaveGroups(
      @Observes @Priority(AFTER_CONSUMERS_CLOSE) @BeforeDestroyed(ApplicationScoped.class)
          Object event) {
    if (instanceByGroup.isEmpty()) {
      return;
    }
    Admin admin = admins.open();
    instanceByGroup.forEach((group, instance) -> leave(admin, group, instance));
    admin.close(Duration.ZERO);
  }

  static void leave(Admin admin, String group, String instance) {
    var member = new RemoveMembersFromConsumerGroupOptions(List.of(new MemberToRemove(instance)));
    try {
      admin.removeMembersFromConsumerGroup(group, member.timeoutMs(TIMEOUT_MILLIS)).all().get();
    } catch (ExecutionException e) {
      LOG.debugf(e, "Could not leave the group %s; its session will time out instead", group);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
