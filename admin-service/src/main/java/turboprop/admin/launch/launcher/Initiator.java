package turboprop.admin.launch.launcher;

import com.google.protobuf.Struct;
import java.util.Optional;
import java.util.TreeSet;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.api.Permissions;
import turboprop.v1.Access;

/** Who launches. All parts are empty where sign-in is off, and a schedule has no principal. */
public record Initiator(String principal, Optional<Permissions> permissions, Struct claims) {
  /** For a launch that no call asks for. */
  public Initiator(String principal, Optional<Permissions> permissions) {
    this(principal, permissions, Struct.getDefaultInstance());
  }

  static Initiator of(Identity caller) {
    return new Initiator(
        caller.subject(),
        Optional.of(caller.permissions()).filter(held -> caller.isSignedIn()),
        caller.claims());
  }

  /** Every role includes that of a viewer. */
  Optional<Access> access() {
    return permissions.map(
        held -> Access.newBuilder().addAllViewableProjects(new TreeSet<>(held.projects())).build());
  }
}
