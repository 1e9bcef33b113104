package turboprop.admin.edge.tasktoken;

import com.google.protobuf.Struct;
import com.google.protobuf.util.Structs;
import com.google.protobuf.util.Values;
import com.nimbusds.oauth2.sdk.token.BearerAccessToken;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.SqlClient;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.api.Role;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.base.signing.DerivedKeys;
import turboprop.admin.base.signing.TextSigner;
import turboprop.admin.store.ExecutionRow;
import turboprop.admin.store.ExecutionTable;

/** Issues and checks tasks' tokens. One is the execution's uid and an expiry, signed. */
public final class TaskTokens {
  private static final String PREFIX = "task.";

  private final SqlClient sql;
  private final TextSigner signer;
  private final Duration lifespan;
  private final InstantSource clock;

  public TaskTokens(SqlClient sql, DerivedKeys keys, Duration lifespan, InstantSource clock) {
    this.sql = sql;
    this.signer = new TextSigner(keys, "task token");
    this.lifespan = lifespan;
    this.clock = clock;
  }

  /** No JWT starts like this. */
  public static boolean looksLikeOne(String token) {
    return token.startsWith(PREFIX);
  }

  Uni<BearerAccessToken> issue(String executionUid) {
    return unfinished(executionUid)
        .map(execution -> clock.instant().plus(lifespan).toEpochMilli())
        .map(expiry -> signer.sign(PREFIX + expiry + "." + executionUid))
        .map(token -> new BearerAccessToken(token, lifespan.toSeconds(), null));
  }

  public Uni<Identity> verify(String token) {
    return Uni.createFrom()
        .deferred(
            () -> {
              String[] parts =
                  signer
                      .open(token)
                      .orElseThrow(() -> new Unauthenticated("The token is not signed by admin"))
                      .split("\\.", 3);
              Instant expiry = Instant.ofEpochMilli(Long.parseLong(parts[1]));
              if (!clock.instant().isBefore(expiry)) {
                throw new Unauthenticated("The token has expired");
              }
              return unfinished(parts[2]).map(execution -> identity(execution, expiry));
            });
  }

  private Uni<ExecutionRow> unfinished(String uid) {
    return ExecutionTable.findUnfinished(sql, uid)
        .map(
            found ->
                found.orElseThrow(() -> new Unauthenticated("The task's execution has ended")));
  }

  /** The task acts in its launcher's name, and may view what its launcher could at the launch. */
  private static Identity identity(ExecutionRow execution, Instant expiry) {
    WorkflowExecutionIdentifier id = execution.launched().ref().getId();
    String principal = execution.spec().getMetadata().getPrincipal();
    String subject = principal.isEmpty() ? execution.launched().key() : principal;
    Permissions permissions =
        Permissions.union(
            Stream.concat(
                Stream.of(Permissions.of(Role.LAUNCHER, List.of(id.getProject()))),
                execution.launched().access().stream()
                    .map(access -> Permissions.of(Role.VIEWER, access.getViewableProjectsList()))));
    Struct claims = Structs.of("sub", Values.of(subject));
    return new Identity(subject, permissions, expiry, claims, Optional.of(id));
  }
}
