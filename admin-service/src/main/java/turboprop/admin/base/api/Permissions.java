package turboprop.admin.base.api;

import com.google.common.collect.Comparators;
import com.google.common.collect.Maps;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The highest role that someone holds in each project. In any other they may do nothing. */
public record Permissions(Map<String, Role> roles) {
  /** Stands for all projects, present and future, and for what belongs to none. */
  public static final String EVERY_PROJECT = "*";

  public static final Permissions NONE = new Permissions(Map.of());
  public static final Permissions ALL = of(Role.ADMIN, Set.of(EVERY_PROJECT));

  public Permissions {
    roles = Map.copyOf(roles);
  }

  public static Permissions of(Role role, Collection<String> projects) {
    return new Permissions(Maps.toMap(projects, project -> role));
  }

  public static Permissions union(Stream<Permissions> parts) {
    Map<String, Role> roles = new HashMap<>();
    parts.forEach(
        part -> part.roles.forEach((id, role) -> roles.merge(id, role, Comparators::max)));
    return new Permissions(roles);
  }

  public boolean allows(Role needed, String project) {
    return holds(needed, EVERY_PROJECT) || holds(needed, project);
  }

  /** The projects in which any role is held. */
  public Set<String> projects() {
    return roles.keySet();
  }

  private boolean holds(Role needed, String project) {
    Role held = roles.get(project);
    return held != null && held.includes(needed);
  }
}
