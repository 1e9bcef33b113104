package turboprop.gateway.core.routing;

import flyteidl.admin.Agent;
import flyteidl.admin.ListAgentsResponse;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import turboprop.state.v1.StoredListing;
import turboprop.v1.AgentDeployment.TaskType;

/**
 * What a deployment says that it serves.
 *
 * @param byName every version of each type, in order
 * @param withdrawn types that it listed before and lists no more, the latest first
 */
public record AgentListing(Map<String, List<TaskType>> byName, List<String> withdrawn) {
  public static final AgentListing EMPTY = of(List.of(), List.of());

  /** These keep a heartbeat within Kafka's size for a record. */
  public static final int MAX_TYPES = 500;

  static final int MAX_NAME_LENGTH = 128;
  private static final int FORMAT = 1;

  /** The listing after this reply. Throws {@link IllegalArgumentException} if over the limits. */
  public AgentListing updatedBy(ListAgentsResponse reply) {
    List<TaskType> types = typesIn(reply);
    if (types.size() > MAX_TYPES
        || types.stream().anyMatch(t -> t.getName().length() > MAX_NAME_LENGTH)) {
      throw new IllegalArgumentException(
          "ListAgents may give at most %d task types, with names of at most %d characters"
              .formatted(MAX_TYPES, MAX_NAME_LENGTH));
    }
    Set<String> names = types.stream().map(TaskType::getName).collect(Collectors.toSet());
    return of(
        types,
        Stream.concat(byName.keySet().stream(), withdrawn.stream())
            .filter(name -> !names.contains(name))
            .limit(MAX_TYPES)
            .toList());
  }

  public Optional<TaskType> find(String name, int version) {
    return versionsOf(name).stream().filter(type -> type.getVersion() == version).findFirst();
  }

  public List<TaskType> versionsOf(String name) {
    return byName.getOrDefault(name, List.of());
  }

  public boolean hasEverListed(String name) {
    return byName.containsKey(name) || withdrawn.contains(name);
  }

  public List<TaskType> types() {
    return byName.values().stream().flatMap(List::stream).toList();
  }

  public StoredListing stored() {
    return StoredListing.newBuilder()
        .setFormat(FORMAT)
        .addAllTaskTypes(types())
        .addAllWithdrawn(withdrawn)
        .build();
  }

  /** Empty if a newer release wrote it. */
  public static Optional<AgentListing> restored(StoredListing stored) {
    return stored.getFormat() == FORMAT
        ? Optional.of(of(stored.getTaskTypesList(), stored.getWithdrawnList()))
        : Optional.empty();
  }

  private static AgentListing of(List<TaskType> types, List<String> withdrawn) {
    return new AgentListing(
        types.stream()
            .sorted(Comparator.comparingInt(TaskType::getVersion))
            .collect(Collectors.groupingBy(TaskType::getName, TreeMap::new, Collectors.toList())),
        List.copyOf(withdrawn));
  }

  /** flytekit repeats each category's name in the old field, where it does not mean version 0. */
  @SuppressWarnings("deprecation")
  private static List<TaskType> typesIn(ListAgentsResponse reply) {
    List<TaskType> types = new ArrayList<>();
    for (Agent agent : reply.getAgentsList()) {
      Set<String> versioned = new HashSet<>();
      for (var category : agent.getSupportedTaskCategoriesList()) {
        versioned.add(category.getName());
        types.add(type(category.getName(), category.getVersion(), agent));
      }
      agent.getSupportedTaskTypesList().stream()
          .filter(name -> !versioned.contains(name))
          .forEach(name -> types.add(type(name, 0, agent)));
    }
    Set<TaskType> seen = new HashSet<>();
    return types.stream().filter(type -> seen.add(type.toBuilder().clearSync().build())).toList();
  }

  private static TaskType type(String name, int version, Agent agent) {
    return TaskType.newBuilder()
        .setName(name)
        .setVersion(version)
        .setSync(agent.getIsSync())
        .build();
  }
}
