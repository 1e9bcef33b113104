package turboprop.admin.history.watch;

import static flyteidl.core.NodeExecution.Phase.RUNNING;
import static flyteidl.core.NodeExecution.Phase.SUCCEEDED;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.testing.AdminClient.refused;
import static turboprop.admin.testing.Story.data;
import static turboprop.admin.testing.Story.task;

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
import turboprop.admin.testing.Stage;
import turboprop.admin.testing.Story;
import turboprop.runtime.database.Database;
import turboprop.v1.Transition;
import turboprop.v1.WatchExecutionRequest;

@QuarkusTest
class WatchExecutionTest {
  private static final String LISTENERS =
      "from pg_stat_activity where query ilike 'listen%turboprop_transitions%' and state = 'idle'";

  private final Stage stage;
  private final AdminClient client;
  private final Database database;

  WatchExecutionTest(Stage stage, AdminClient client, Database database) {
    this.stage = stage;
    this.client = client;
    this.database = database;
  }

  @Test
  void eachTransitionIsPushedAndTheOutcomeEndsTheStream() {
    Story story = stage.execution().begins().then(task("n0", RUNNING)).succeeds(data(2));
    Iterator<Transition> stream = watch(request(story));

    for (Transition transition : story.all()) {
      stage.record(List.of(transition));
      assertThat(stream.next()).isEqualTo(transition);
    }
    assertThat(stream.hasNext()).isFalse();
  }

  @Test
  void aFinishedExecutionIsReplayedFromAnyNumber() {
    Story story = stage.execution().begins();
    for (int i = 0; i < 500; i++) {
      story.then(task("n" + i, SUCCEEDED));
    }
    stage.record(story.succeeds(data(2)));

    assertThat(rest(watch(request(story)))).isEqualTo(story.all());
    assertThat(rest(watch(request(story).setFromSequence(304))))
        .isEqualTo(story.all().subList(303, 503));
    assertThat(rest(watch(request(story).setFromSequence(504)))).isEmpty();
    assertThat(rest(watch(request(story).setFromSequence(-1)))).isEmpty();
    assertThat(rest(watch(request(story).setExecutionOnly(true))))
        .extracting(Transition::getSequence)
        .containsExactly(1L, 2L, 503L);
  }

  @Test
  void aBriefWatchLeavesOutValuesAndRequests() {
    Story story = stage.execution().begins().looksUp(Story.by("n0"), "key");
    stage.record(story.then(task("n0", SUCCEEDED).setInputs(data(1)).setOutputs(data(2))));
    stage.record(story.succeeds(data(2)));

    List<Transition> brief = rest(watch(request(story).setBrief(true)));

    assertThat(brief).extracting(Transition::getSequence).containsExactly(1L, 2L, 4L, 5L);
    assertThat(brief).extracting(Transition::hasExecution).containsExactly(true, true, false, true);
    assertThat(brief.get(2).getNodeChanged()).isEqualTo(task("n0", SUCCEEDED).build());
    assertThat(brief.get(3).getExecutionChanged().hasOutputs()).isFalse();
  }

  @Test
  void aReaderThatStopsHoldsNobodyUpAndMissesNothing() {
    Story story = stage.execution().begins();
    stage.record(story);
    Iterator<Transition> slow = watch(request(story));
    Iterator<Transition> brief = watch(request(story).setExecutionOnly(true));
    assertThat(slow.next().getSequence()).isEqualTo(1);

    for (int i = 0; i < 400; i++) {
      story.then(task("n" + i, SUCCEEDED).setDeckUri("x".repeat(20_000)));
      if (i % 40 == 0) {
        stage.record(story);
      }
    }
    stage.record(story.becomes(WorkflowExecution.Phase.ABORTED));

    assertThat(rest(brief)).hasSize(3);
    assertThat(rest(slow).equals(story.all().subList(1, 403))).isTrue();
  }

  @Test
  void anotherReplicaIsWokenEvenAfterItLosesItsConnection() {
    Story story = stage.execution();
    Watchers replica = new Watchers(database);
    replica.start(new StartupEvent());
    try {
      Stage.until(() -> stage.sql("select " + LISTENERS).rowCount() == 2);
      Watch watch =
          new Watch(
              from -> Uni.createFrom().item(new Watch.Page("", List.of(), from, false, false)),
              1,
              false);
      replica.add(story.id(), watch);

      expectWaking(watch, () -> stage.record(story.begins()));
      expectWaking(watch, () -> stage.sql("select pg_terminate_backend(pid) " + LISTENERS));
      expectWaking(watch, () -> stage.record(story.succeeds(data(1))));
    } finally {
      replica.stop(new ShutdownEvent());
    }
  }

  @Test
  void anUnknownOrIncompleteIdIsRefused() {
    refused(NOT_FOUND, () -> rest(watch(request(new Story("no", "such"))))).contains("such");
    refused(INVALID_ARGUMENT, () -> rest(watch(WatchExecutionRequest.newBuilder())));
  }

  private static void expectWaking(Watch watch, Runnable cause) {
    var woken = watch.more().subscribeAsCompletionStage();
    while (woken.isDone()) {
      woken = watch.more().subscribeAsCompletionStage();
    }
    cause.run();
    assertThat(woken).succeedsWithin(Duration.ofMinutes(2));
  }

  private static WatchExecutionRequest.Builder request(Story story) {
    return WatchExecutionRequest.newBuilder().setId(story.id());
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
