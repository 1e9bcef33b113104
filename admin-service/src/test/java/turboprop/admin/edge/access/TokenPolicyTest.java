package turboprop.admin.edge.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Struct;
import com.google.protobuf.util.JsonFormat;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.api.Role;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.edge.access.TokenPolicy.RoleGrant;

class TokenPolicyTest {
  private final TokenPolicy policy =
      new TokenPolicy(
          List.of("all"),
          "https://example.com/roles",
          List.of(
              new RoleGrant(
                  "realm.groups", "ml team", Permissions.of(Role.LAUNCHER, List.of("a", "b"))),
              new RoleGrant("sub", "root", Permissions.ALL)));

  @Test
  void theHighestRoleFromAnySourceCounts() throws InvalidProtocolBufferException {
    Identity ada =
        identify(
            """
            {"sub": "ada", "realm": {"groups": ["ml team"]},
             "https://example.com/roles": ["a:admin", "a:viewer", "b:viewer", "*:viewer"]}
            """);

    assertThat(ada.permissions().roles())
        .isEqualTo(Map.of("a", Role.ADMIN, "b", Role.LAUNCHER, "*", Role.VIEWER));
    assertThat(ada.permissions().allows(Role.VIEWER, "c")).isTrue();
    assertThat(ada.permissions().allows(Role.LAUNCHER, "c")).isFalse();
    assertThat(identify("{sub: 'root'}").permissions()).isEqualTo(Permissions.ALL);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{sub: 'ada'}",
        "{sub: 'ada', realm: {groups: ['ml', 'ml team 2', 'ML TEAM', ['ml team']]}}",
        "{sub: 'ada', realm: 'groups'}",
        "{sub: 'ada', 'https://example.com/roles': ['admin', ':admin', 'a:', 'a:owner', 'x:a:admin', 'a*:admin', 7]}",
        "{sub: 'ada', 'https://example.com/roles': {a: 'admin'}}"
      })
  void anythingElseGivesNoRole(String claims) throws InvalidProtocolBufferException {
    assertThat(identify(claims).permissions()).isEqualTo(Permissions.NONE);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"scope: 'openid all'", "scp: ['all']", "scp: 'all offline'", "name: 'no scopes'"})
  void theScopeIsReadFromEitherClaim(String scopes) throws InvalidProtocolBufferException {
    assertThat(identify("{sub: 'ada', " + scopes + "}").subject()).isEqualTo("ada");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{sub: 'ada', scope: 'allow'}",
        "{sub: 'ada', client_id: 'robot'}",
        "{sub: ''}",
        "{sub: 7}",
        "{sub: 'a\\nb'}"
      })
  void aTokenNeedsTheScopeAndASubject(String claims) {
    assertThatThrownBy(() -> identify(claims)).isInstanceOf(Unauthenticated.class);
  }

  private Identity identify(String json) throws InvalidProtocolBufferException {
    var claims = Struct.newBuilder();
    JsonFormat.parser().merge(json, claims);
    return policy.identify(new TokenClaims(claims.build()), Instant.MAX);
  }
}
