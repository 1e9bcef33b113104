package turboprop.admin.edge.access;

import com.google.protobuf.Struct;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.api.Role;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.catalog.project.ProjectRules;

/**
 * Turns the claims of a verified token into an identity.
 *
 * @param requiredScopes a token must have one of these. Empty if any scope will do
 * @param rolesClaim the claim whose values are like {@code vision:launcher}
 */
public record TokenPolicy(List<String> requiredScopes, String rolesClaim, List<RoleGrant> grants) {
  private static final int MAX_SUBJECT_LENGTH = 255;

  /** Gives permissions to every token in which the claim has the value. */
  public record RoleGrant(String claim, String value, Permissions permissions) {}

  public TokenPolicy {
    requiredScopes = List.copyOf(requiredScopes);
    grants = List.copyOf(grants);
  }

  public Identity identify(TokenClaims claims, Instant expiry) {
    String subject = claims.text("sub");
    if (subject.isEmpty()
        || subject.length() > MAX_SUBJECT_LENGTH
        || subject.chars().anyMatch(Character::isISOControl)) {
      throw new Unauthenticated(
          "The token's sub claim must have 1 to %d printable characters"
              .formatted(MAX_SUBJECT_LENGTH));
    }
    if (!hasScope(claims)) {
      throw new Unauthenticated(
          "The token lacks the scope '%s'".formatted(String.join("' or '", requiredScopes)));
    }
    return new Identity(subject, permissions(claims), expiry, claims.all());
  }

  /** As in Flyte, a token with neither scopes nor a client, such as an ID token, is exempt. */
  private boolean hasScope(TokenClaims claims) {
    List<String> scopes =
        Stream.of("scope", "scp").flatMap(name -> claims.words(name).stream()).toList();
    return requiredScopes.isEmpty()
        || scopes.stream().anyMatch(requiredScopes::contains)
        || (scopes.isEmpty() && claims.text("client_id").isEmpty());
  }

  /** The subject, and the claims from which roles are derived. */
  Struct roleClaims(TokenClaims claims) {
    return claims.only(
        Stream.concat(Stream.of("sub", rolesClaim), grants.stream().map(RoleGrant::claim)));
  }

  Permissions permissions(TokenClaims claims) {
    return Permissions.union(
        Stream.concat(
            claims.texts(rolesClaim).stream().flatMap(text -> parseRole(text).stream()),
            grants.stream()
                .filter(grant -> claims.texts(grant.claim()).contains(grant.value()))
                .map(RoleGrant::permissions)));
  }

  boolean givesRole(String claim, String value) {
    return (claim.equals(rolesClaim) && parseRole(value).isPresent())
        || grants.stream()
            .anyMatch(grant -> grant.claim().equals(claim) && grant.value().equals(value));
  }

  /** Reads {@code project:role}. A value of any other form is meant for another application. */
  private static Optional<Permissions> parseRole(String text) {
    int colon = text.indexOf(':');
    String project = text.substring(0, Math.max(colon, 0));
    return Role.named(text.substring(colon + 1))
        .filter(role -> namesProjects(project))
        .map(role -> Permissions.of(role, List.of(project)));
  }

  /** Whether the text could be a project's id, or stands for every project. */
  public static boolean namesProjects(String text) {
    return text.equals(Permissions.EVERY_PROJECT) || ProjectRules.isId(text);
  }
}
