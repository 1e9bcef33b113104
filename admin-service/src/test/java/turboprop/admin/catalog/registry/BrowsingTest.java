package turboprop.admin.catalog.registry;

import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.catalog.registry.Specs.DOMAIN;
import static turboprop.admin.testing.AdminClient.refused;

import flyteidl.admin.DescriptionEntity;
import flyteidl.admin.DescriptionEntityListRequest;
import flyteidl.admin.NamedEntityGetRequest;
import flyteidl.admin.NamedEntityIdentifier;
import flyteidl.admin.NamedEntityIdentifierListRequest;
import flyteidl.admin.NamedEntityListRequest;
import flyteidl.admin.NamedEntityMetadata;
import flyteidl.admin.NamedEntityState;
import flyteidl.admin.NamedEntityUpdateRequest;
import flyteidl.admin.ObjectGetRequest;
import flyteidl.admin.ResourceListRequest;
import flyteidl.admin.Sort;
import flyteidl.core.ResourceType;
import flyteidl.core.SimpleType;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.AdminClient;
import turboprop.workflow.Times;
import turboprop.workflow.types.Types;

@QuarkusTest
class BrowsingTest {
  private static final String AWKWARD = "it's,100%+x_(y)";

  @Inject AdminClient client;
  @Inject Launchables launchables;
  private Specs specs;

  @BeforeEach
  void registerTaskAndWorkflow() {
    specs = Specs.registered(client, Map.of("n", Types.simple(SimpleType.INTEGER)));
  }

  @Test
  void everyOperatorSelectsWhatItSays() {
    List.of("b2", "a1", "c1", "a2", AWKWARD)
        .forEach(version -> client.admin().createTask(specs.task("add", version).build()));

    assertThat(versions("eq(version, b2)")).containsExactly("b2");
    assertThat(versions("ne(task.version,b2)+gte(version,a2)+lte(version,c1)"))
        .containsExactly("a2", "c1");
    assertThat(versions("gt(version,a1)+lt(version,c1)")).containsExactly("a2", "b2");
    assertThat(versions("contains(version,_)")).containsExactly(AWKWARD);
    assertThat(versions("not_like(version,%1%)")).containsExactly("a2", "b2");
    assertThat(versions("value_in(version,c1;a2;z9)")).containsExactly("a2", "c1");
    assertThat(versions("value_not_in(version,c1;a2;a1)")).containsExactly("b2", AWKWARD);
    assertThat(versions("eq(version," + AWKWARD + ")+eq(type,python-task)"))
        .containsExactly(AWKWARD);
    assertThat(versions("gt(created_at,2001-02-03T04:05:06.7+01:00)+gt(id,0)")).hasSize(5);
    assertThat(versions("lt(created_at,2001-02-03)")).isEmpty();
    assertThat(versions("value_not_in(created_at,2001-02-03;2002-03-04)+value_not_in(id,0;-1)"))
        .hasSize(5);
    var first = client.admin().listTasks(list("add").build()).getTasks(0).getClosure();
    assertThat(
            versions("value_in(created_at,0000-01-01;" + Times.instant(first.getCreatedAt()) + ")"))
        .containsExactly("b2");
    assertThat(names("value_not_in(state,1;2)", 10)).containsExactly("flow");
  }

  @Test
  void pagesOverEqualSortKeysMissAndRepeatNothing() {
    var registered = IntStream.range(0, 6).mapToObj(Integer::toString).toList();
    registered.forEach(version -> client.admin().createTask(specs.task("add", version).build()));

    List<String> seen = new ArrayList<>();
    List<String> tokens = new ArrayList<>();
    var request = list("add").setSortBy(ascending("name")).setLimit(2);
    do {
      var page = client.admin().listTasks(request.build());
      page.getTasksList().forEach(task -> seen.add(task.getId().getVersion()));
      tokens.add(page.getToken());
      request.setToken(page.getToken());
    } while (!request.getToken().isEmpty());

    assertThat(seen).isEqualTo(registered);
    assertThat(tokens).containsExactly("2", "4", "");
    var latest = list("add").setSortBy(Sort.newBuilder().setKey("created_at")).setLimit(1).build();
    assertThat(client.admin().listTasks(latest).getTasks(0).getId().getVersion()).isEqualTo("5");
  }

  @Test
  void workflowsAreListedWithTheirInterfaceOnly() {
    var closure = client.admin().listWorkflows(list("").build()).getWorkflows(0).getClosure();

    var template = closure.getCompiledWorkflow().getPrimary().getTemplate();
    assertThat(template.getInterface().getInputs().getVariablesMap()).containsOnlyKeys("n");
    assertThat(template.getNodesList()).isEmpty();
    assertThat(closure.getCreatedAt().getSeconds()).isPositive();
  }

  @Test
  void launchPlansAreFilteredByTheirWorkflow() {
    client.admin().createLaunchPlan(specs.plan("plan", "1").build());

    assertThat(
            client
                .admin()
                .listLaunchPlans(
                    list("")
                        .setFilters("eq(workflow.name,flow)+eq(state,0)+eq(schedule_type,NONE)")
                        .build())
                .getLaunchPlansList())
        .hasSize(1);
    assertThat(
            client
                .admin()
                .listLaunchPlans(list("").setFilters("eq(workflow.name,plan)").build())
                .getLaunchPlansList())
        .isEmpty();
  }

  @Test
  void namesAreDescribedArchivedAndFilteredBeforePaging() {
    client.admin().createWorkflow(specs.workflow("another", "1").build());
    client.admin().createWorkflow(specs.workflow("another", "2").build());
    launchables.get(specs.id(ResourceType.TASK, "step", "1")).await().indefinitely();
    var archived =
        NamedEntityMetadata.newBuilder()
            .setDescription("old")
            .setState(NamedEntityState.NAMED_ENTITY_ARCHIVED)
            .build();
    var update =
        NamedEntityUpdateRequest.newBuilder()
            .setResourceType(ResourceType.WORKFLOW)
            .setId(named("flow"))
            .setMetadata(archived);
    client.admin().updateNamedEntity(update.build());

    var get =
        NamedEntityGetRequest.newBuilder()
            .setResourceType(ResourceType.WORKFLOW)
            .setId(named("flow"));
    assertThat(client.admin().getNamedEntity(get.build()).getMetadata()).isEqualTo(archived);
    assertThat(names("", 10)).containsExactly("another", "flow");
    assertThat(names("eq(named_entity_metadata.state,1)", 1)).containsExactly("flow");
    assertThat(names("eq(state,2)", 10)).containsExactly(".flytegen.step");
    var ids =
        NamedEntityIdentifierListRequest.newBuilder()
            .setProject(specs.project())
            .setDomain(DOMAIN)
            .setLimit(10)
            .build();
    assertThat(client.admin().listTaskIds(ids).getEntitiesList()).containsExactly(named("step"));
    refused(
        NOT_FOUND,
        () -> client.admin().getNamedEntity(get.setResourceType(ResourceType.TASK).build()));
    refused(
        NOT_FOUND, () -> client.admin().updateNamedEntity(update.setId(named("never")).build()));
  }

  @Test
  void aTaskAndAWorkflowOfOneNameKeepTheirOwnDescriptions() {
    var task = specs.task("twin", "1");
    task.getSpecBuilder().getDescriptionBuilder().setShortDescription("the task");
    var workflow = specs.workflow("twin", "1");
    workflow.getSpecBuilder().getDescriptionBuilder().setShortDescription("the workflow");
    var undescribed = specs.task("twin", "2").build();
    client.admin().createTask(task.build());
    client.admin().createTask(undescribed);
    client.admin().createWorkflow(workflow.build());

    var get = ObjectGetRequest.newBuilder().setId(workflow.getId()).build();
    assertThat(client.admin().getDescriptionEntity(get).getShortDescription())
        .isEqualTo("the workflow");
    assertThat(client.admin().getWorkflow(get).getShortDescription()).isEqualTo("the workflow");
    var list =
        DescriptionEntityListRequest.newBuilder()
            .setResourceType(ResourceType.TASK)
            .setId(named("twin"))
            .setLimit(10)
            .build();
    assertThat(client.admin().listDescriptionEntities(list).getDescriptionEntitiesList())
        .containsExactly(
            DescriptionEntity.newBuilder()
                .setId(task.getId())
                .setShortDescription("the task")
                .build());
    refused(
        NOT_FOUND,
        () ->
            client
                .admin()
                .getDescriptionEntity(get.toBuilder().setId(undescribed.getId()).build()));
  }

  private List<String> versions(String filters) {
    var request = list("add").setFilters(filters).setSortBy(ascending("version")).build();
    return client.admin().listTasks(request).getTasksList().stream()
        .map(task -> task.getId().getVersion())
        .toList();
  }

  private List<String> names(String filters, int limit) {
    var request =
        NamedEntityListRequest.newBuilder()
            .setResourceType(ResourceType.WORKFLOW)
            .setProject(specs.project())
            .setDomain(DOMAIN)
            .setFilters(filters)
            .setLimit(limit)
            .build();
    return client.admin().listNamedEntities(request).getEntitiesList().stream()
        .map(entity -> entity.getId().getName())
        .toList();
  }

  private ResourceListRequest.Builder list(String name) {
    return ResourceListRequest.newBuilder().setId(named(name)).setLimit(100);
  }

  private NamedEntityIdentifier named(String name) {
    return NamedEntityIdentifier.newBuilder()
        .setProject(specs.project())
        .setDomain(DOMAIN)
        .setName(name)
        .build();
  }

  private static Sort ascending(String key) {
    return Sort.newBuilder().setKey(key).setDirection(Sort.Direction.ASCENDING).build();
  }
}
