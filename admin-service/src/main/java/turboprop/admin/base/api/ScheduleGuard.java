package turboprop.admin.base.api;

import com.google.protobuf.Struct;
import java.util.Optional;
import turboprop.admin.base.error.PermissionDenied;

/** A schedule has no token, so it launches with the claims of whoever activated it. */
public interface ScheduleGuard {
  /** Empty where sign-in is off. */
  Optional<Struct> claimsToKeep(Identity activator);

  /**
   * What a schedule of this project may do now. Empty where sign-in is off.
   *
   * @throws PermissionDenied if it may not launch
   */
  Optional<Permissions> check(String project, Optional<Struct> keptClaims);
}
