package turboprop.admin.base.name;

import flyteidl.admin.NamedEntityIdentifier;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import java.util.Locale;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.workflow.Identifiers;
import turboprop.workflow.compiler.SingleTaskWorkflow;

public final class IdentifierRules {
  // Even in four-byte characters, a name and a version fit one entry of a PostgreSQL index.
  private static final int MAX_LENGTH = 255;

  private IdentifierRules() {}

  public static void require(String field, String value) {
    if (value.isEmpty()) {
      throw new InvalidRequest(field + " must be set");
    }
    int start = isGenerated(value) ? SingleTaskWorkflow.NAME_PREFIX.length() : 0;
    if (value.codePointCount(start, value.length()) > MAX_LENGTH) {
      throw new InvalidRequest("%s may have at most %d characters".formatted(field, MAX_LENGTH));
    }
    if (value.indexOf('\0') >= 0) {
      throw new InvalidRequest(field + " may not hold a NUL character");
    }
  }

  public static void check(Identifier id, ResourceType type) {
    if (id.getResourceType() != type) {
      throw new InvalidRequest(
          "resource_type must be %s, got %s".formatted(type, id.getResourceType()));
    }
    require("project", id.getProject());
    require("domain", id.getDomain());
    require("name", id.getName());
    require("version", id.getVersion());
  }

  public static void check(NamedEntityIdentifier id) {
    require("project", id.getProject());
    require("domain", id.getDomain());
    require("name", id.getName());
  }

  /** Like {@code launch plan flytesnacks/development/train@v1}. */
  public static String describe(Identifier id) {
    return noun(id.getResourceType()) + " " + Identifiers.describe(id);
  }

  public static String describe(NamedEntityIdentifier id) {
    return String.join("/", id.getProject(), id.getDomain(), id.getName());
  }

  public static String noun(ResourceType type) {
    return type.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  public static boolean isGenerated(String name) {
    return name.startsWith(SingleTaskWorkflow.NAME_PREFIX);
  }

  /** A checked identifier for a call that implies the type, which clients then may leave out. */
  public static Identifier as(ResourceType type, Identifier id) {
    var typed =
        id.getResourceType() == ResourceType.UNSPECIFIED
            ? id.toBuilder().setResourceType(type).build()
            : id;
    check(typed, type);
    return typed;
  }

  /** A checked identifier that a user may register. */
  public static Identifier toRegister(ResourceType type, Identifier id) {
    check(id, type);
    if (isGenerated(id.getName())) {
      throw new InvalidRequest(
          "Cannot register %s: names that start with %s are reserved"
              .formatted(describe(id), SingleTaskWorkflow.NAME_PREFIX));
    }
    return id;
  }
}
