package turboprop.admin.edge.access;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.api.Role;
import turboprop.admin.edge.access.TokenPolicy.RoleGrant;

class PersonClaimsTest {
  private static final TokenPolicy POLICY =
      new TokenPolicy(
          List.of("all"),
          "roles",
          List.of(
              new RoleGrant("realm.groups", "team-7", Permissions.of(Role.VIEWER, List.of("a"))),
              new RoleGrant("email", "ada@example.com", Permissions.of(Role.ADMIN, List.of("b")))));

  @Test
  void whatDescribesTheProvidersTokenIsDropped() {
    TokenClaims kept =
        of(
            "{sub: 'ada', name: 'old', scp: ['all'], client_id: 'x'}",
            "{name: 'Ada', aud: 'y', exp: 1}");

    assertThat(kept).isEqualTo(TokenClaims.parse("{sub: 'ada', name: 'Ada'}"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"false | false", "\"false\" | false", "true | true", "null | true"})
  void anEmailThatTheProviderDoubtsGivesNoRole(String verified, boolean counts) {
    TokenClaims kept = of("{email_verified: " + verified + "}", "{email: 'ada@example.com'}");

    assertThat(POLICY.permissions(kept).allows(Role.ADMIN, "b")).isEqualTo(counts);
  }

  @Test
  void ofManyGroupsOnlyThoseThatGiveRolesAreKept() {
    String groups =
        IntStream.range(0, 900).mapToObj(n -> "'team-" + n + "'").collect(Collectors.joining(","));

    TokenClaims kept =
        of(
            "{sub: 'ada', email: 'ada@example.com', roles: ['c:launcher', 'x'], realm: {groups: ["
                + groups
                + "]}}");

    assertThat(kept.json()).hasSizeLessThan(200);
    assertThat(kept.text("sub")).isEqualTo("ada");
    assertThat(POLICY.permissions(kept).roles())
        .isEqualTo(Map.of("a", Role.VIEWER, "b", Role.ADMIN, "c", Role.LAUNCHER));
  }

  private static TokenClaims of(String... sources) {
    return PersonClaims.of(POLICY, Stream.of(sources).map(TokenClaims::parse).toList());
  }
}
