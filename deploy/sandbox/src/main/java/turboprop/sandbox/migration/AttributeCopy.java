package turboprop.sandbox.migration;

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
import turboprop.sandbox.migration.Ledger.Result;
import turboprop.sandbox.migration.Ledger.Subject;

/** Copies matchable attributes. They are listed, since a Get falls back to broader levels. */
record AttributeCopy(Backend source, Backend target, ProjectCopy projects, Ledger ledger) {
  void copy(Predicate<String> isChosenProject) {
    for (var type : EnumSet.complementOf(EnumSet.of(MatchableResource.UNRECOGNIZED))) {
      Set<MatchableAttributesConfiguration> present = Set.copyOf(list(target, type));
      for (var record : list(source, type)) {
        if (record.getProject().isEmpty() || isChosenProject.test(record.getProject())) {
          ledger.attempt(
              Subject.ATTRIBUTE,
              type + " of " + scope(record),
              () -> present.contains(record) ? Result.PRESENT : add(record));
        }
      }
    }
  }

  private Result add(MatchableAttributesConfiguration record) {
    if (record.getProject().isEmpty() || !record.getLaunchPlan().isEmpty()) {
      throw new Refused("the API sets attributes only on a project, its domains and its workflows");
    }
    projects.open(record.getProject());
    ledger.write(() -> send(record));
    return Result.COPIED;
  }

  private void send(MatchableAttributesConfiguration record) {
    if (!record.getWorkflow().isEmpty()) {
      var request = WorkflowAttributesUpdateRequest.newBuilder();
      request
          .getAttributesBuilder()
          .setProject(record.getProject())
          .setDomain(record.getDomain())
          .setWorkflow(record.getWorkflow())
          .setMatchingAttributes(record.getAttributes());
      target.call(AdminServiceGrpc.getUpdateWorkflowAttributesMethod(), request.build());
    } else if (!record.getDomain().isEmpty()) {
      var request = ProjectDomainAttributesUpdateRequest.newBuilder();
      request
          .getAttributesBuilder()
          .setProject(record.getProject())
          .setDomain(record.getDomain())
          .setMatchingAttributes(record.getAttributes());
      target.call(AdminServiceGrpc.getUpdateProjectDomainAttributesMethod(), request.build());
    } else {
      var request = ProjectAttributesUpdateRequest.newBuilder();
      request
          .getAttributesBuilder()
          .setProject(record.getProject())
          .setMatchingAttributes(record.getAttributes());
      target.call(AdminServiceGrpc.getUpdateProjectAttributesMethod(), request.build());
    }
  }

  private static List<MatchableAttributesConfiguration> list(
      Backend backend, MatchableResource type) {
    var request = ListMatchableAttributesRequest.newBuilder().setResourceType(type).build();
    return backend
        .call(AdminServiceGrpc.getListMatchableAttributesMethod(), request)
        .getConfigurationsList();
  }

  private static String scope(MatchableAttributesConfiguration record) {
    return Stream.of(
            record.getProject(), record.getDomain(), record.getWorkflow(), record.getLaunchPlan())
        .filter(part -> !part.isEmpty())
        .collect(joining("/"));
  }
}
