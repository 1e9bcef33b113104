package turboprop.admin.read.execution;

import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.admin.ExecutionList;
import flyteidl.admin.ResourceListRequest;
import flyteidl.admin.Sort;
import io.quarkus.test.junit.QuarkusTest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.FakeCluster;

/** Execution number n is older than n + 1 or as old, and its fields follow from n. */
@QuarkusTest
class ExecutionPagesTest {
  private static final int COUNT = ExecutionPages.MAX_NAMES + 40;

  private static final String EXECUTIONS =
      """
      insert into admin.executions
        (uid, project, domain, name, created_at, phase, mode, state, launch_entity, launch_name,
         workflow_name, updated_at, deadline, launch_project, launch_domain, launch_version,
         workflow_project, workflow_domain, workflow_version, principal, launch, inputs, cluster,
         spec, notifications, takes_place, scanned_whole)
      select $1 || n, $1, 'development', n::text, to_timestamp(n / 4),
        (array['SUCCEEDED', 'FAILED', 'ABORTED'])[1 + n % 3], n % 5, (n % 7 = 0)::int,
        case when n % 2 = 0 then 'task' else 'launch_plan' end, $1 || '.plan' || n % 11,
        $1 || '.flow' || n, now(), now(), 'flytesnacks', 'development', '1',
        'flytesnacks', 'development', '1', 'ada', '', '', 'stories', '', '', false, true
      from generate_series(0, $2 - 1) n
      """;

  /** They belong to another project than the executions, and each is in two of its domains. */
  private static final String NAMES =
      """
      insert into admin.named_entities (resource_type, project, domain, name, state)
      select distinct type, $1 || '-library', other, used, 0
      from admin.executions, unnest(array['staging', 'production']) other,
        lateral (values (1, launch_name), (2, workflow_name), (3, launch_name)) names (type, used)
      where project = $1
      """;

  /** Every fiftieth execution's workflow is not registered. */
  private static final String WORKFLOWS =
      """
      insert into admin.workflows
        (project, domain, name, version, created_at, short_description, outline, closure_uri, closure_size)
      select workflow_project, workflow_domain, workflow_name, workflow_version,
        to_timestamp(name::int), (name::int % 20)::text, '', '', 0
      from admin.executions where project = $1 and name::int % 50 <> 0
      """;

  private final String project = "p" + UUID.randomUUID();
  private final FakeCluster fakeCluster;
  private final AdminClient client;

  ExecutionPagesTest(FakeCluster fakeCluster, AdminClient client) {
    this.fakeCluster = fakeCluster;
    this.client = client;
  }

  @BeforeEach
  void fill() {
    fakeCluster.sql(EXECUTIONS, project, COUNT);
    fakeCluster.sql(
        "insert into admin.projects values ($1 || '-library', '', '', '', 1, now(), now())",
        project);
    fakeCluster.sql(NAMES, project);
  }

  @Test
  void pagesOfSeveralPhasesModesAndStatesFollowOneAnotherInOrder() {
    lists("", n -> isActive(n));
    lists("value_in(phase,FAILED;ABORTED;RUNNING)", n -> isActive(n) && n % 3 != 0);
    lists("ne(mode,1)+eq(execution.phase,FAILED)", n -> isActive(n) && n % 5 != 1 && n % 3 == 1);
    lists("eq(state,1)", n -> !isActive(n));
    lists("gte(state,0)+gte(created_at,1970-01-01T00:00:50Z)", n -> n >= 200);
    lists("eq(phase,FAILED)+eq(user,ada)", n -> isActive(n) && n % 3 == 1);
    lists("eq(phase,RUNNING)", n -> false);
  }

  @Test
  void aSearchFindsTheSameWhetherFewOrManyNamesMatch() {
    String flows = "contains(workflow.name,%s.flow".formatted(project);
    lists(flows + ")", n -> isActive(n));
    lists(flows + "2)", n -> isActive(n) && Integer.toString(n).startsWith("2"));
    lists(flows + "x)", n -> false);
  }

  @Test
  void aSearchKeepsToTheOtherTermsAndToTheKindOfEntity() {
    String plans = ".name,%s.plan1)".formatted(project);
    IntPredicate named = n -> isActive(n) && (n % 11 == 1 || n % 11 == 10);
    lists("contains(launch_plan" + plans, named.and(n -> n % 2 == 1));
    lists("eq(phase,SUCCEEDED)+contains(task" + plans, named.and(n -> n % 6 == 0));
  }

  @Test
  void aSearchAmongUnfinishedExecutionsFindsOnlyThose() {
    String relabel = "update admin.executions set phase = $2 where project = $1 and phase = $3";
    fakeCluster.sql(relabel, project, "RUNNING", "FAILED");
    try {
      String flows = "+contains(workflow.name,%s.flow2)".formatted(project);
      IntPredicate named = n -> isActive(n) && Integer.toString(n).startsWith("2");
      lists("value_in(phase,QUEUED;RUNNING)" + flows, named.and(n -> n % 3 == 1));
      lists("value_in(phase,ABORTED;RUNNING)" + flows, named.and(n -> n % 3 != 0));
      lists("eq(phase,QUEUED)" + flows, n -> false);
    } finally {
      // Other tests count the unfinished executions of every project.
      fakeCluster.sql(relabel, project, "FAILED", "RUNNING");
    }
  }

  @Test
  void theCatalogsFieldsPickTheSameWhetherFewOrManyVersionsMatch() {
    fakeCluster.sql(WORKFLOWS, project);
    try {
      IntPredicate known = n -> isActive(n) && n % 50 != 0;
      lists("ne(workflow.short_description,x)", known);
      lists("eq(workflow.short_description,3)", known.and(n -> n % 20 == 3));
      lists("gte(workflow.created_at,1970-01-01T00:03:50Z)", known.and(n -> n >= 230));
      lists("eq(workflow.short_description,x)", n -> false);
      lists("gt(workflow.id,0)+eq(task.type,unregistered)", n -> false);
      lists(
          "value_in(workflow.short_description,3;4)+contains(workflow.name,%s.flow2)"
              .formatted(project),
          known.and(n -> (n % 20 == 3 || n % 20 == 4) && Integer.toString(n).startsWith("2")));
      lists(
          "value_not_in(workflow.updated_at,1970-01-01T00:00:01Z)+eq(phase,FAILED)",
          known.and(n -> n != 1 && n % 3 == 1));
    } finally {
      fakeCluster.sql("delete from admin.workflows where starts_with(name, $1)", project);
    }
  }

  private static boolean isActive(int n) {
    return n % 7 != 0;
  }

  private void lists(String filters, IntPredicate expected) {
    var numbers = new ArrayList<>(IntStream.range(0, COUNT).filter(expected).boxed().toList());
    assertThat(everyPage(filters, Sort.Direction.ASCENDING)).as(filters).isEqualTo(numbers);
    Collections.reverse(numbers);
    assertThat(everyPage(filters, Sort.Direction.DESCENDING)).as(filters).isEqualTo(numbers);
  }

  private List<Integer> everyPage(String filters, Sort.Direction direction) {
    var request = ResourceListRequest.newBuilder().setLimit(9).setFilters(filters);
    request.getIdBuilder().setProject(project).setDomain("development");
    request.getSortByBuilder().setKey("created_at").setDirection(direction);
    List<Integer> numbers = new ArrayList<>();
    do {
      ExecutionList page = client.admin().listExecutions(request.build());
      page.getExecutionsList()
          .forEach(each -> numbers.add(Integer.valueOf(each.getId().getName())));
      request.setToken(page.getToken());
    } while (!request.getToken().isEmpty());
    return numbers;
  }
}
