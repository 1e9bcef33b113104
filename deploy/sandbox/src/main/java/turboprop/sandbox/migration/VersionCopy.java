package turboprop.sandbox.migration;

import static java.util.stream.Collectors.groupingBy;

import flyteidl.admin.Domain;
import flyteidl.admin.GetDomainRequest;
import flyteidl.core.Identifier;
import flyteidl.service.AdminServiceGrpc;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import turboprop.sandbox.migration.Ledger.Result;
import turboprop.sandbox.migration.Ledger.Subject;
import turboprop.workflow.Identifiers;

/**
 * Copies tasks, workflows and launch plans in the order of their creation. Where the source's
 * clocks disagreed, what a version needs is brought forward, with the versions before that.
 */
final class VersionCopy {
  private static final int PROGRESS_EVERY = 200;

  private final Backend source;
  private final Backend target;
  private final ProjectCopy projects;
  private final Ledger ledger;
  private final Migration.Choices choices;

  private final List<Version> all = new ArrayList<>();
  private final Map<Identifier, Lineage> lineages = new HashMap<>();
  private final Set<Identifier> arrived = new LinkedHashSet<>();
  private final Set<Identifier> failed = new HashSet<>();

  VersionCopy(
      Backend source,
      Backend target,
      ProjectCopy projects,
      Ledger ledger,
      Migration.Choices choices) {
    this.source = source;
    this.target = target;
    this.projects = projects;
    this.ledger = ledger;
    this.choices = choices;
  }

  /** Returns the versions that the target now shares with the source. */
  Set<Identifier> copy(List<Place> places) {
    List<String> domains =
        target
            .call(AdminServiceGrpc.getGetDomainsMethod(), GetDomainRequest.getDefaultInstance())
            .getDomainsList()
            .stream()
            .map(Domain::getId)
            .toList();
    places.forEach(place -> survey(place, domains));
    all.sort(Comparator.comparing(Version::createdAt));
    all.forEach(version -> bring(version.id()));
    return arrived;
  }

  private void survey(Place place, List<String> domainsInTarget) {
    List<Version> versions = Version.list(source, place);
    if (versions.isEmpty()) {
      return;
    }
    if (!domainsInTarget.contains(place.domain())) {
      ledger.fail(
          Subject.PROJECT,
          place.toString(),
          "the target has no such domain. Add it to 'domains' in its configuration");
      return;
    }
    ledger.say("Found %d versions in %s".formatted(versions.size(), place));
    all.addAll(versions);
    Map<Identifier, List<Version>> present = byName(Version.list(target, place));
    byName(versions)
        .forEach(
            (name, ofName) ->
                lineages.put(name, new Lineage(ofName, present.getOrDefault(name, List.of()))));
  }

  private void bring(Identifier id) {
    Lineage lineage = lineages.get(Version.nameOf(id));
    while (lineage != null && lineage.isWaiting(id)) {
      Version version = lineage.take();
      boolean done =
          ledger.attempt(
              version.subject(), Identifiers.describe(version.id()), () -> copy(version, lineage));
      (done ? arrived : failed).add(version.id());
      int seen = arrived.size() + failed.size();
      if (seen % PROGRESS_EVERY == 0) {
        ledger.say("%d of %d versions are done".formatted(seen, all.size()));
      }
    }
  }

  private Result copy(Version version, Lineage lineage) {
    String project = version.id().getProject();
    if (lineage.isInTarget(version)) {
      // Registering it again has the target check that the content is the same.
      if (projects.isOpen(project)) {
        ledger.write(() -> Registration.fetch(source, version.id()).sender().accept(target));
      }
      return Result.PRESENT;
    }
    if (lineage.isSuperseded(version) && !choices.outOfOrder()) {
      throw new Refused(
          "it would become the latest, though the target has a newer version."
              + " Use --out-of-order to copy it all the same");
    }
    Registration registration = Registration.fetch(source, version.id());
    registration.needs().forEach(this::require);
    projects.open(project);
    ledger.write(() -> registration.sender().accept(target));
    return Result.COPIED;
  }

  /** The target would not notice if it had something else under the id that is needed. */
  private void require(Identifier id) {
    bring(id);
    if (failed.contains(id)) {
      throw new Refused("it needs %s, which was not copied".formatted(Identifiers.describe(id)));
    }
  }

  private static Map<Identifier, List<Version>> byName(List<Version> versions) {
    return versions.stream().collect(groupingBy(version -> Version.nameOf(version.id())));
  }
}
