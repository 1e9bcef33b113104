package turboprop.admin.base.api;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** What someone may do in a project. Each role includes the ones before it. */
public enum Role {
  VIEWER,
  LAUNCHER,
  ADMIN;

  public static Optional<Role> named(String word) {
    return Arrays.stream(values()).filter(role -> role.word().equals(word)).findFirst();
  }

  public String word() {
    return name().toLowerCase(Locale.ROOT);
  }

  boolean includes(Role other) {
    return compareTo(other) >= 0;
  }
}
