package turboprop.workflow;

import flyteidl.core.Identifier;
import java.util.Comparator;

/** Orders and prints the ids of tasks, workflows and launch plans. */
public final class Identifiers {
  public static final Comparator<Identifier> ORDER =
      Comparator.comparing(Identifier::getProject)
          .thenComparing(Identifier::getDomain)
          .thenComparing(Identifier::getName)
          .thenComparing(Identifier::getVersion)
          .thenComparing(Identifier::getOrg)
          .thenComparingInt(Identifier::getResourceTypeValue);

  private Identifiers() {}

  public static String describe(Identifier id) {
    return "%s/%s/%s@%s".formatted(id.getProject(), id.getDomain(), id.getName(), id.getVersion());
  }
}
