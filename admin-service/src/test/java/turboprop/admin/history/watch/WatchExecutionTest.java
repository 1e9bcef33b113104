package turboprop.admin.history.watch;

import static flyteidl.core.NodeExecution.Phase.RUNNING;
import static flyteidl.core.NodeExecution.Phase.SUCCEEDED;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.testing.AdminClient.refused;
import static turboprop.admin.testing.TransitionScript.data;
import static turboprop.admin.testing.TransitionScript.task;

import flyteidl.core.WorkflowExecution;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.quarkus.test.junit.QuarkusTest;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.FakeCluster;
import turboprop.admin.testing.TransitionScript;
import turboprop.runtime.database.Database;
import turboprop.v1.Transition;
import turboprop.v1.WatchExecutionRequest;

@QuarkusTest
class WatchExecutionTest {
  private static final String LISTENERS =
      "from pg_stat_activity where query ilike 'listen%turboprop_transitions%' and state = 'idle'";

  private final FakeCluster fakeCluster;
  private final AdminClient client;
  private final Database database;

  WatchExecutionTest(FakeCluster fakeCluster, AdminClient client, Database database) {
    this.fakeCluster = fakeCluster;
    this.client = client;
    this.database = database;
  }

  @Test
  void eachTransitionIsPushedAndTheOutcomeEndsTheStream() {
    TransitionScript script =
        fakeCluster.execution().begins().then(task("n0", RUNNING)).succeeds(data(2));
    Iterator<Transition> stream = watch(request(script));

    for (Transition transition : script.all()) {
      fakeCluster.record(List.of(transition));
      assertThat(stream.next()).isEqualTo(transition);
    }
    assertThat(stream.hasNext()).isFalse();
  }

  @Test
  void aFinishedExecutionIsReplayedFromAnyNumber() {
    TransitionScript script = fakeCluster.execution().begins();
    for (int i = 0; i < 500; i++) {
      script.then(task("n" + i, SUCCEEDED));
    }
    fakeCluster.record(script.succeeds(data(2)));

    assertThat(rest(watch(request(script)))).isEqualTo(script.all());
    assertThat(rest(watch(request(script).setFromSequence(304))))
        .isEqualTo(script.all().subList(303, 503));
    assertThat(rest(watch(request(script).setFromSequence(504)))).isEmpty();
    assertThat(rest(watch(request(script).setFromSequence(-1)))).isEmpty();
    assertThat(rest(watch(request(script).setExecutionOnly(true))))
        .extracting(Transition::getSequence)
        .containsExactly(1L, 2L, 503L);
  }

  @Test
  void aBriefWatchLeavesOutValuesAndRequests() {
    TransitionScript script =
        fakeCluster.execution().begins().looksUp(TransitionScript.by("n0"), "key");
    fakeCluster.record(script.then(task("n0", SUCCEEDED).setInputs(data(1)).setOutputs(data(2))));
    fakeCluster.record(script.succeeds(data(2)));

    List<Transition> brief = rest(watch(request(script).setBrief(true)));

    assertThat(brief).extracting(Transition::getSequence).containsExactly(1L, 2L, 4L, 5L);
    assertThat(brief).extracting(Transition::hasExecution).containsExactly(true, true, false, true);
    assertThat(brief.get(2).getNodeChanged()).isEqualTo(task("n0", SUCCEEDED).build());
    assertThat(brief.get(3).getExecutionChanged().hasOutputs()).isFalse();
  }

  @Test
  void aReaderThatStopsHoldsNobodyUpAndMissesNothing() {
    TransitionScript script = fakeCluster.execution().begins();
    fakeCluster.record(script);
    Iterator<Transition> slow = watch(request(script));
    Iterator<Transition> brief = watch(request(script).setExecutionOnly(true));
    assertThat(slow.next().getSequence()).isEqualTo(1);

    for (int i = 0; i < 400; i++) {
      script.then(task("n" + i, SUCCEEDED).setDeckUri("x".repeat(20_000)));
      if (i % 40 == 0) {
        fakeCluster.record(script);
      }
    }
    fakeCluster.record(script.becomes(WorkflowExecution.Phase.ABORTED));

    assertThat(rest(brief)).hasSize(3);
    assertThat(rest(slow).equals(script.all().subList(1, 403))).isTrue();
  }

  @Test
  void anotherReplicaIsWokenEvenAfterItLosesItsConnection() {
    TransitionScript script = fakeCluster.execution();
    Watchers replica = new Watchers(database);
    replica.start(new StartupEvent());
    try {
      FakeCluster.until(() -> fakeCluster.sql("select " + LISTENERS).rowCount() == 2);
      ExecutionWatch watch =
          new ExecutionWatch(
              from ->
                  Uni.createFrom()
                      .item(new ExecutionWatch.TransitionPage("", List.of(), from, false, false)),
              1,
              false);
      replica.add(script.id(), watch);

      expectWaking(watch, () -> fakeCluster.record(script.begins()));
      expectWaking(watch, () -> fakeCluster.sql("select pg_terminate_backend(pid) " + LISTENERS));
      expectWaking(watch, () -> fakeCluster.record(script.succeeds(data(1))));
    } finally {
      replica.stop(new ShutdownEvent());
    }
  }

  @Test
  void anUnknownOrIncompleteIdIsRefused() {
    refused(NOT_FOUND, () -> rest(watch(request(new TransitionScript("no", "such")))))
        .contains("such");
    refused(INVALID_ARGUMENT, () -> rest(watch(WatchExecutionRequest.newBuilder())));
  }

  private static void expectWaking(ExecutionWatch watch, Runnable cause) {
    var woken = watch.more().subscribeAsCompletionStage();
    while (woken.isDone()) {
      woken = watch.more().subscribeAsCompletionStage();
    }
    cause.run();
    assertThat(woken).succeedsWithin(Duration.ofMinutes(2));
  }

  private static WatchExecutionRequest.Builder request(TransitionScript script) {
    return WatchExecutionRequest.newBuilder().setId(script.id());
  }

  private Iterator<Transition> watch(WatchExecutionRequest.Builder request) {
    return client.turboprop().watchExecution(request.build());
  }

  private static List<Transition> rest(Iterator<Transition> stream) {
    List<Transition> transitions = new ArrayList<>();
    stream.forEachRemaining(transitions::add);
    return transitions;
  }
}
