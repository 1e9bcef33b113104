package turboprop.cli.importer;

import flyteidl.core.Identifier;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The versions of one name, taken in the source's order. A backend dates a version by its
 * registration, so the one copied last is the latest.
 */
final class VersionSequence {
  private final List<EntityVersion> inSource;
  private final Set<Identifier> inTarget = new HashSet<>();
  private final Map<Identifier, Integer> positions = new HashMap<>();
  private final int lastInTarget;
  private final Optional<Instant> lastOnlyInTarget;
  private int next;

  VersionSequence(List<EntityVersion> inSource, List<EntityVersion> inTarget) {
    this.inSource = List.copyOf(inSource);
    inSource.forEach(version -> positions.put(version.id(), positions.size()));
    inTarget.forEach(version -> this.inTarget.add(version.id()));
    this.lastInTarget =
        inTarget.stream().mapToInt(it -> positions.getOrDefault(it.id(), -1)).max().orElse(-1);
    this.lastOnlyInTarget =
        inTarget.stream()
            .filter(version -> !positions.containsKey(version.id()))
            .map(EntityVersion::createdAt)
            .max(Comparator.naturalOrder());
  }

  /** Whether this version is in the source, and has not been taken yet. */
  boolean isWaiting(Identifier id) {
    return positions.getOrDefault(id, -1) >= next;
  }

  EntityVersion take() {
    return inSource.get(next++);
  }

  boolean isInTarget(EntityVersion version) {
    return inTarget.contains(version.id());
  }

  /** Whether the target has a newer version, which a copy of this one would displace as latest. */
  boolean isSuperseded(EntityVersion version) {
    return positions.getOrDefault(version.id(), -1) < lastInTarget
        || lastOnlyInTarget.filter(version.createdAt()::isBefore).isPresent();
  }
}
