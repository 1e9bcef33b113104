package turboprop.admin.history.cache;

import static flyteidl.core.NodeExecution.Phase.ABORTED;
import static flyteidl.core.NodeExecution.Phase.FAILED;
import static flyteidl.core.NodeExecution.Phase.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.testing.Story.by;
import static turboprop.admin.testing.Story.task;

import flyteidl.core.TaskExecution;
import flyteidl.core.WorkflowExecution;
import io.quarkus.test.junit.QuarkusTest;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import turboprop.admin.base.outbox.Outbox;
import turboprop.admin.history.recording.TransitionRecorder;
import turboprop.admin.testing.Stage;
import turboprop.admin.testing.Story;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.machine.Records;
import turboprop.v1.CacheAnswered;
import turboprop.v1.CacheLookupRequested;
import turboprop.v1.CacheWriteRequested;
import turboprop.v1.Transition;

@QuarkusTest
class TaskCacheTest {
  private final String key = UUID.randomUUID().toString();
  private final Stage stage;
  private final TransitionRecorder recorder;
  private final Outbox outbox;

  TaskCacheTest(Stage stage, TransitionRecorder recorder, Outbox outbox) {
    this.stage = stage;
    this.recorder = recorder;
    this.outbox = outbox;
  }

  @Test
  void theFirstWriterWinsUnlessAnotherOverwrites() {
    Story story = running();
    stage.record(story.looksUp(by("a"), key));
    stage.record(story.caches(key, 1).caches(key, 2));
    stage.record(story.caches(key, 3).looksUp(by("b"), key));
    stage.record(story.caches(key, 4).overwrites(key, 5).looksUp(by("c"), key));

    assertThat(answers(story, 3)).containsExactlyInAnyOrder("a#0 miss", "b#0 1", "c#0 5");
  }

  @Test
  void anEntryPastItsAgeIsAMissAndIsReplaced() {
    TaskCache daily =
        new TaskCache(Configuration.parse("test", "catalog-cache: {max-cache-age: 24h}"));
    Story story = running();
    serve(daily, story.caches(key, 1).looksUp(by("a"), key));
    stage.sql(
        "update admin.cache_entries set written_at = now() - interval '25 hours' where key = $1",
        key);
    serve(daily, story.looksUp(by("b"), key));
    serve(daily, story.caches(key, 2).looksUp(by("c"), key));

    assertThat(answers(story, 3)).containsExactlyInAnyOrder("a#0 1", "b#0 miss", "c#0 2");
  }

  @Test
  void twinsWaitForTheHolderAndGetItsResult() {
    Story holder = running();
    Story twins = running();
    stage.record(holder.asksToLease(by("n0"), key));
    stage.record(twins.asksToLease(by("a"), key).asksToLease(by("b", 7), key));
    stage.record(holder.caches(key, 42).then(task("n0", SUCCEEDED)));

    assertThat(answers(holder, 1)).containsExactly("n0#0 miss");
    assertThat(answers(twins, 2)).containsExactlyInAnyOrder("a#0 42", "b[7]#0 42");
    assertThat(claims()).isZero();
  }

  @Test
  void everyKindOfEndPassesTheLeaseToTheNextWhoStillWaits() {
    Story first = running();
    Story second = running();
    first.asksToLease(by("node"), key).asksToLease(by("gone"), key);
    first.asksToLease(by("map", 0), key).asksToLease(by("map", 1), key);
    stage.record(first.asksToLease(by("last"), key), second.asksToLease(by("other"), key));

    stage.record(first.then(task("gone", ABORTED)));
    stage.record(first.then(task("node", FAILED)));
    stage.record(first.element("map", 0, TaskExecution.Phase.FAILED));
    stage.record(first.then(task("map", FAILED)));
    assertThat(answers(first, 4))
        .containsExactlyInAnyOrder("node#0 miss", "map[0]#0 miss", "map[1]#0 miss", "last#0 miss");
    assertThat(claims()).isEqualTo(2);

    stage.record(first.becomes(WorkflowExecution.Phase.FAILED));
    assertThat(answers(second, 1)).containsExactly("other#0 miss");
  }

  @Test
  void aNodeThatEndsInTheBatchInWhichItAsksHoldsNothing() {
    stage.record(running().asksToLease(by("n0"), key).then(task("n0", ABORTED)));

    assertThat(claims()).isZero();
  }

  @Test
  void ofManyTransactionsAtOnceExactlyOneGetsTheLease() {
    List<Story> twins =
        Stream.generate(() -> running().asksToLease(by("n0"), key)).limit(12).toList();
    Uni.join()
        .all(twins.stream().map(twin -> recorder.record(twin.news())).toList())
        .andFailFast()
        .await()
        .indefinitely();
    String holding =
        stage
            .sql(
                "select name from admin.cache_claims c join admin.executions e"
                    + " on e.id = c.execution_id where key = $1 order by ticket limit 1",
                key)
            .iterator()
            .next()
            .getString(0);
    Story holder =
        twins.stream().filter(twin -> twin.id().getName().equals(holding)).findAny().orElseThrow();
    stage.record(holder.caches(key, 9).then(task("n0", SUCCEEDED)));

    assertThat(twins.stream().flatMap(twin -> answers(twin, 1).stream()))
        .hasSize(12)
        .containsOnly("n0#0 9", "n0#0 miss")
        .containsOnlyOnce("n0#0 miss");
  }

  @Test
  void eachWriterIsToldWhetherItFilledTheEntryAlsoWhenItAsksAgain() {
    Story story = running();
    stage.record(writes(writes(story, "first", 1, false), "twin", 2, false));
    stage.record(writes(story, "late", 3, false));
    Story again = running();
    stage.record(writes(writes(again, "first", 1, true), "late", 3, true));

    assertThat(verdicts(story, 3))
        .containsExactlyInAnyOrder("first true", "twin false", "late false");
    assertThat(verdicts(again, 2)).containsExactlyInAnyOrder("first true", "late false");
  }

  @Test
  void anEntryUnderTheFormerKeyHitsUntilItIsOverwritten() {
    Story story = running().caches(key + "former", 1);
    var lookup =
        CacheLookupRequested.newBuilder()
            .setRequester(by("a"))
            .setKey(key)
            .setFormerKey(key + "former")
            .setSerialize(true);
    stage.record(story.then(Transition.newBuilder().setCacheLookupRequested(lookup)));
    var write =
        CacheWriteRequested.newBuilder()
            .setKey(key)
            .setFormerKey(key + "former")
            .setOverwrite(true)
            .setOutputs(Story.data(2));
    story.then(Transition.newBuilder().setCacheWriteRequested(write));
    stage.record(story.looksUp(by("b"), key).looksUp(by("c"), key + "former"));

    assertThat(answers(story, 3)).containsExactlyInAnyOrder("a#0 1", "b#0 2", "c#0 miss");
  }

  @Test
  void anEntryUnderAReadOnlyKeyHitsUntilTheReaderHasItsOwn() {
    Story story = running().caches(key + "theirs", 1);
    var lookup = CacheLookupRequested.newBuilder().setKey(key).addReadOnlyKeys(key + "theirs");
    stage.record(
        story.then(Transition.newBuilder().setCacheLookupRequested(lookup.setRequester(by("a")))));
    story.overwrites(key, 2).looksUp(by("b"), key + "theirs");
    stage.record(
        story.then(Transition.newBuilder().setCacheLookupRequested(lookup.setRequester(by("c")))));

    assertThat(answers(story, 3)).containsExactlyInAnyOrder("a#0 1", "b#0 1", "c#0 2");
  }

  private Story writes(Story story, String node, long x, boolean again) {
    var write =
        CacheWriteRequested.newBuilder()
            .setRequester(by(node))
            .setKey(key)
            .setOutputs(Story.data(x))
            .setWantsAnswer(true)
            .setAsksAgain(again);
    return story.then(Transition.newBuilder().setCacheWriteRequested(write));
  }

  private List<String> verdicts(Story story, int count) {
    return stage.answers(story, count).stream()
        .map(event -> event.getCacheWritten())
        .map(answer -> answer.getRequester().getNodeId() + " " + answer.getWon())
        .toList();
  }

  private Story running() {
    return stage.execution().begins();
  }

  private void serve(TaskCache cache, Story story) {
    CacheRequests requests = new CacheRequests();
    story.news().forEach(transition -> requests.add(0, transition));
    outbox.transact(transaction -> cache.serve(transaction, requests)).await().indefinitely();
  }

  private int claims() {
    return stage.sql("select from admin.cache_claims where key = $1", key).rowCount();
  }

  private List<String> answers(Story story, int count) {
    return stage.answers(story, count).stream().map(e -> describe(e.getCacheAnswered())).toList();
  }

  private static String describe(CacheAnswered answer) {
    String who = Records.name(answer.getRequester());
    if (!answer.hasHit()) {
      return who + " miss";
    }
    var x = answer.getHit().getOutputs().getInline().getLiteralsOrThrow("x");
    return who + " " + x.getScalar().getPrimitive().getInteger();
  }
}
