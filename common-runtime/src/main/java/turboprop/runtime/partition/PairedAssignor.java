package turboprop.runtime.partition;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.TopicPartition;

/**
 * Assigns the same partition number of all topics to one consumer, and moves as few partitions as
 * it can. With Kafka's range assignor, every replica would reload all its state at each rebalance.
 */
public final class PairedAssignor extends CooperativeStickyAssignor {
  @Override
  public String name() {
    return "turboprop-paired";
  }

  /** Assigns the first topic, and gives the other topics the same assignment. */
  @Override
  public GroupAssignment assign(Cluster cluster, GroupSubscription group) {
    List<String> topics =
        group.groupSubscription().values().stream()
            .flatMap(member -> member.topics().stream())
            .distinct()
            .sorted()
            .toList();
    Map<String, Subscription> narrowed = new HashMap<>();
    group
        .groupSubscription()
        .forEach((id, member) -> narrowed.put(id, only(topics.get(0), member)));
    Map<String, Assignment> widened = new HashMap<>();
    super.assign(cluster, new GroupSubscription(narrowed))
        .groupAssignment()
        .forEach((id, share) -> widened.put(id, inEach(topics, share)));
    return new GroupAssignment(widened);
  }

  private static Subscription only(String topic, Subscription member) {
    List<TopicPartition> owned =
        member.ownedPartitions().stream().filter(each -> each.topic().equals(topic)).toList();
    var narrowed =
        new Subscription(
            List.of(topic),
            member.userData(),
            owned,
            member.generationId().orElse(DEFAULT_GENERATION),
            member.rackId());
    narrowed.setGroupInstanceId(member.groupInstanceId());
    return narrowed;
  }

  private static Assignment inEach(List<String> topics, Assignment share) {
    return new Assignment(
        share.partitions().stream()
            .flatMap(first -> topics.stream().map(t -> new TopicPartition(t, first.partition())))
            .toList());
  }
}
