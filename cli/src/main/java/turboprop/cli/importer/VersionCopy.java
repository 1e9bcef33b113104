package turboprop.cli.importer;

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
import turboprop.cli.importer.ImportReport.CopyResult;
import turboprop.cli.importer.ImportReport.ItemKind;
import turboprop.workflow.Identifiers;

/**
 * Copies tasks, workflows and launch plans in the order of their creation. If the source's clocks
 * disagreed, a dependency can be dated after its user. It is then copied early, together with its
 * own older versions.
 */
final class VersionCopy {
  private static final int PROGRESS_EVERY = 200;

  private final FlyteBackend source;
  private final FlyteBackend target;
  private final ProjectCopy projects;
  private final ImportReport report;
  private final boolean outOfOrder;

  private final List<EntityVersion> all = new ArrayList<>();
  private final Map<Identifier, VersionSequence> sequences = new HashMap<>();
  private final Set<Identifier> imported = new LinkedHashSet<>();
  private final Set<Identifier> failed = new HashSet<>();

  VersionCopy(Importer importer, ProjectCopy projects) {
    this.source = importer.source();
    this.target = importer.target();
    this.report = importer.report();
    this.outOfOrder = importer.outOfOrder();
    this.projects = projects;
  }

  /** Returns the versions that the target now shares with the source. */
  Set<Identifier> copy(List<ProjectDomain> projectDomains) {
    List<String> domains =
        target
            .call(AdminServiceGrpc.getGetDomainsMethod(), GetDomainRequest.getDefaultInstance())
            .getDomainsList()
            .stream()
            .map(Domain::getId)
            .toList();
    projectDomains.forEach(projectDomain -> listVersions(projectDomain, domains));
    all.sort(Comparator.comparing(EntityVersion::createdAt));
    all.forEach(version -> copyUpTo(version.id()));
    return imported;
  }

  private void listVersions(ProjectDomain projectDomain, List<String> domainsInTarget) {
    List<EntityVersion> versions = EntityVersion.list(source, projectDomain);
    if (versions.isEmpty()) {
      return;
    }
    if (!domainsInTarget.contains(projectDomain.domain())) {
      report.fail(
          ItemKind.PROJECT,
          projectDomain.toString(),
          "the target has no such domain. Add it to 'domains' in its configuration");
      return;
    }
    report.say("Found %d versions in %s".formatted(versions.size(), projectDomain));
    all.addAll(versions);
    Map<Identifier, List<EntityVersion>> present =
        byName(EntityVersion.list(target, projectDomain));
    byName(versions)
        .forEach(
            (name, ofName) ->
                sequences.put(
                    name, new VersionSequence(ofName, present.getOrDefault(name, List.of()))));
  }

  private void copyUpTo(Identifier id) {
    VersionSequence sequence = sequences.get(EntityVersion.nameOf(id));
    while (sequence != null && sequence.isWaiting(id)) {
      EntityVersion version = sequence.take();
      boolean done =
          report.attempt(
              version.kind(), Identifiers.describe(version.id()), () -> copy(version, sequence));
      (done ? imported : failed).add(version.id());
      int seen = imported.size() + failed.size();
      if (seen % PROGRESS_EVERY == 0) {
        report.say("%d of %d versions are done".formatted(seen, all.size()));
      }
    }
  }

  private CopyResult copy(EntityVersion version, VersionSequence sequence) {
    String project = version.id().getProject();
    if (sequence.isInTarget(version)) {
      // Registering it again has the target check that the content is the same.
      if (projects.isOpen(project)) {
        report.write(() -> RegistrationRequest.fetch(source, version.id()).sender().accept(target));
      }
      return CopyResult.PRESENT;
    }
    if (sequence.isSuperseded(version) && !outOfOrder) {
      throw new CopyException(
          "it would become the latest, though the target has a newer version."
              + " Use --out-of-order to copy it all the same");
    }
    RegistrationRequest registration = RegistrationRequest.fetch(source, version.id());
    registration.needs().forEach(this::require);
    projects.open(project);
    report.write(() -> registration.sender().accept(target));
    return CopyResult.COPIED;
  }

  /** Fails if a dependency was not copied, since the target may hold other content under its id. */
  private void require(Identifier id) {
    copyUpTo(id);
    if (failed.contains(id)) {
      throw new CopyException(
          "it needs %s, which was not copied".formatted(Identifiers.describe(id)));
    }
  }

  private static Map<Identifier, List<EntityVersion>> byName(List<EntityVersion> versions) {
    return versions.stream().collect(groupingBy(version -> EntityVersion.nameOf(version.id())));
  }
}
