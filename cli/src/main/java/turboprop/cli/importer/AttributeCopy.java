package turboprop.cli.importer;

import static java.util.stream.Collectors.joining;

import flyteidl.admin.ListMatchableAttributesRequest;
import flyteidl.admin.MatchableAttributesConfiguration;
import flyteidl.admin.MatchableResource;
import flyteidl.admin.ProjectAttributesUpdateRequest;
import flyteidl.admin.ProjectDomainAttributesUpdateRequest;
import flyteidl.admin.WorkflowAttributesUpdateRequest;
import flyteidl.service.AdminServiceGrpc;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import turboprop.cli.importer.ImportReport.CopyResult;
import turboprop.cli.importer.ImportReport.ItemKind;

/** Copies matchable attributes. It lists them, because a Get falls back to broader levels. */
record AttributeCopy(
    FlyteBackend source, FlyteBackend target, ProjectCopy projects, ImportReport report) {
  void copy(Predicate<String> isChosenProject) {
    for (var type : EnumSet.complementOf(EnumSet.of(MatchableResource.UNRECOGNIZED))) {
      Set<MatchableAttributesConfiguration> present = Set.copyOf(list(target, type));
      for (var attribute : list(source, type)) {
        if (attribute.getProject().isEmpty() || isChosenProject.test(attribute.getProject())) {
          report.attempt(
              ItemKind.ATTRIBUTE,
              type + " of " + scope(attribute),
              () -> present.contains(attribute) ? CopyResult.PRESENT : add(attribute));
        }
      }
    }
  }

  private CopyResult add(MatchableAttributesConfiguration attribute) {
    if (attribute.getProject().isEmpty() || !attribute.getLaunchPlan().isEmpty()) {
      throw new CopyException(
          "the API sets attributes only on a project, its domains and its workflows");
    }
    projects.open(attribute.getProject());
    report.write(() -> send(attribute));
    return CopyResult.COPIED;
  }

  private void send(MatchableAttributesConfiguration attribute) {
    if (!attribute.getWorkflow().isEmpty()) {
      var request = WorkflowAttributesUpdateRequest.newBuilder();
      request
          .getAttributesBuilder()
          .setProject(attribute.getProject())
          .setDomain(attribute.getDomain())
          .setWorkflow(attribute.getWorkflow())
          .setMatchingAttributes(attribute.getAttributes());
      target.call(AdminServiceGrpc.getUpdateWorkflowAttributesMethod(), request.build());
    } else if (!attribute.getDomain().isEmpty()) {
      var request = ProjectDomainAttributesUpdateRequest.newBuilder();
      request
          .getAttributesBuilder()
          .setProject(attribute.getProject())
          .setDomain(attribute.getDomain())
          .setMatchingAttributes(attribute.getAttributes());
      target.call(AdminServiceGrpc.getUpdateProjectDomainAttributesMethod(), request.build());
    } else {
      var request = ProjectAttributesUpdateRequest.newBuilder();
      request
          .getAttributesBuilder()
          .setProject(attribute.getProject())
          .setMatchingAttributes(attribute.getAttributes());
      target.call(AdminServiceGrpc.getUpdateProjectAttributesMethod(), request.build());
    }
  }

  private static List<MatchableAttributesConfiguration> list(
      FlyteBackend backend, MatchableResource type) {
    var request = ListMatchableAttributesRequest.newBuilder().setResourceType(type).build();
    return backend
        .call(AdminServiceGrpc.getListMatchableAttributesMethod(), request)
        .getConfigurationsList();
  }

  private static String scope(MatchableAttributesConfiguration attribute) {
    return Stream.of(
            attribute.getProject(),
            attribute.getDomain(),
            attribute.getWorkflow(),
            attribute.getLaunchPlan())
        .filter(part -> !part.isEmpty())
        .collect(joining("/"));
  }
}
