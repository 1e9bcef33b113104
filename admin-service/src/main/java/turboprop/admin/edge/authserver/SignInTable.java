package turboprop.admin.edge.authserver;

import com.google.protobuf.Struct;
import com.nimbusds.oauth2.sdk.Scope;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import java.time.Instant;
import java.util.Optional;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.edge.access.TokenClaims;

/** The sign-ins whose code or refresh token is still good. Each change is one statement. */
record SignInTable(SqlClient sql) {
  /** Anyone can begin the device flow. Concurrent requests may exceed this by a few. */
  static final int MAX_WAITING_DEVICES = 10_000;

  private static final String SELECT = "select * from admin.sign_ins where ";

  /** What a person has agreed to, and until when it can be renewed without the provider. */
  record Approval(TokenClaims person, Instant renewableUntil) {}

  /**
   * @param userCode set while a device waits for the person's answer
   * @param approval empty while a device waits, and if the person has refused it
   */
  record StoredSignIn(
      String id,
      int generation,
      String clientId,
      Scope scope,
      String redirectUri,
      String challenge,
      Optional<String> userCode,
      Optional<Approval> approval,
      Instant expiresAt) {}

  /** False if its user code is taken, or too many devices wait. */
  Uni<Boolean> add(StoredSignIn signIn, Instant now) {
    return Statements.change(
            sql,
            """
            insert into admin.sign_ins
              (id, client_id, scope, redirect_uri, challenge, user_code, claims, renewable_until, expires_at)
            select $1::text, $2::text, $3::text, $4::text, $5::text, $6::text, $7::bytea, $8::timestamptz, $9::timestamptz
            where $6::text is null
               or (select count(*) from admin.sign_ins where user_code is not null and expires_at > $10) < $11
            on conflict do nothing
            """,
            signIn.id(),
            signIn.clientId(),
            signIn.scope().toString(),
            signIn.redirectUri(),
            signIn.challenge(),
            signIn.userCode().orElse(null),
            signIn.approval().map(approval -> approval.person().all()).orElse(null),
            signIn.approval().map(Approval::renewableUntil).orElse(null),
            signIn.expiresAt(),
            now,
            (long) MAX_WAITING_DEVICES)
        .map(added -> added == 1);
  }

  Uni<Optional<StoredSignIn>> find(String id) {
    return Statements.first(sql, SELECT + "id = $1", id).map(row -> row.map(SignInTable::read));
  }

  Uni<Optional<StoredSignIn>> findWaiting(String userCode, Instant now) {
    return Statements.first(sql, SELECT + "user_code = $1 and expires_at > $2", userCode, now)
        .map(row -> row.map(SignInTable::read));
  }

  /** Stores the answer to a waiting device. False if none waits under that code. */
  Uni<Boolean> answer(String userCode, Optional<Approval> approval, Instant now) {
    return Statements.change(
            sql,
            """
            update admin.sign_ins set user_code = null, claims = $3, renewable_until = $4
            where user_code = $1 and expires_at > $2
            """,
            userCode,
            now,
            approval.map(given -> given.person().all()).orElse(null),
            approval.map(Approval::renewableUntil).orElse(null))
        .map(changed -> changed == 1);
  }

  /** Uses up the code or token of this generation. It is true for only one of any callers. */
  Uni<Boolean> advance(String id, int generation, Instant nextExpiry) {
    return Statements.change(
            sql,
            "update admin.sign_ins set generation = generation + 1, expires_at = $3 where id = $1 and generation = $2",
            id,
            generation,
            nextExpiry)
        .map(changed -> changed == 1);
  }

  Uni<Void> delete(String id) {
    return Statements.run(sql, "delete from admin.sign_ins where id = $1", id);
  }

  Uni<Void> deleteExpired(Instant now) {
    return Statements.run(sql, "delete from admin.sign_ins where expires_at <= $1", now);
  }

  private static StoredSignIn read(Row row) {
    return new StoredSignIn(
        row.getString("id"),
        row.getInteger("generation"),
        row.getString("client_id"),
        Scope.parse(row.getString("scope")),
        row.getString("redirect_uri"),
        row.getString("challenge"),
        Optional.ofNullable(row.getString("user_code")),
        Stored.optional(row, "claims", Struct.parser())
            .map(
                claims ->
                    new Approval(
                        new TokenClaims(claims),
                        row.getOffsetDateTime("renewable_until").toInstant())),
        row.getOffsetDateTime("expires_at").toInstant());
  }
}
