package turboprop.admin.history.cache;

import static flyteidl.core.NodeExecution.Phase.ABORTED;
import static flyteidl.core.NodeExecution.Phase.FAILED;
import static flyteidl.core.NodeExecution.Phase.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.testing.TransitionScript.by;
import static turboprop.admin.testing.TransitionScript.task;

import flyteidl.core.TaskExecution;
import flyteidl.core.WorkflowExecution;
import io.quarkus.test.junit.QuarkusTest;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.history.recording.TransitionRecorder;
import turboprop.admin.testing.FakeCluster;
import turboprop.admin.testing.TransitionScript;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.machine.Records;
import turboprop.v1.CacheAnswered;
import turboprop.v1.CacheLookupRequested;
import turboprop.v1.CacheWriteRequested;
import turboprop.v1.Transition;

@QuarkusTest
class TaskCacheTest {
  private final String key = UUID.randomUUID().toString();
  private final FakeCluster fakeCluster;
  private final TransitionRecorder recorder;
  private final AdminOutbox outbox;

  TaskCacheTest(FakeCluster fakeCluster, TransitionRecorder recorder, AdminOutbox outbox) {
    this.fakeCluster = fakeCluster;
    this.recorder = recorder;
    this.outbox = outbox;
  }

  @Test
  void theFirstWriterWinsUnlessAnotherOverwrites() {
    TransitionScript script = running();
    fakeCluster.record(script.looksUp(by("a"), key));
    fakeCluster.record(script.caches(key, 1).caches(key, 2));
    fakeCluster.record(script.caches(key, 3).looksUp(by("b"), key));
    fakeCluster.record(script.caches(key, 4).overwrites(key, 5).looksUp(by("c"), key));

    assertThat(answers(script, 3)).containsExactlyInAnyOrder("a#0 miss", "b#0 1", "c#0 5");
  }

  @Test
  void anEntryPastItsAgeIsAMissAndIsReplaced() {
    TaskCache daily =
        new TaskCache(Configuration.parse("test", "catalog-cache: {max-cache-age: 24h}"));
    TransitionScript script = running();
    serve(daily, script.caches(key, 1).looksUp(by("a"), key));
    fakeCluster.sql(
        "update admin.cache_entries set written_at = now() - interval '25 hours' where key = $1",
        key);
    serve(daily, script.looksUp(by("b"), key));
    serve(daily, script.caches(key, 2).looksUp(by("c"), key));

    assertThat(answers(script, 3)).containsExactlyInAnyOrder("a#0 1", "b#0 miss", "c#0 2");
  }

  @Test
  void twinsWaitForTheHolderAndGetItsResult() {
    TransitionScript holder = running();
    TransitionScript twins = running();
    fakeCluster.record(holder.asksToLease(by("n0"), key));
    fakeCluster.record(twins.asksToLease(by("a"), key).asksToLease(by("b", 7), key));
    fakeCluster.record(holder.caches(key, 42).then(task("n0", SUCCEEDED)));

    assertThat(answers(holder, 1)).containsExactly("n0#0 miss");
    assertThat(answers(twins, 2)).containsExactlyInAnyOrder("a#0 42", "b[7]#0 42");
    assertThat(claims()).isZero();
  }

  @Test
  void everyKindOfEndPassesTheLeaseToTheNextWhoStillWaits() {
    TransitionScript first = running();
    TransitionScript second = running();
    first.asksToLease(by("node"), key).asksToLease(by("gone"), key);
    first.asksToLease(by("map", 0), key).asksToLease(by("map", 1), key);
    fakeCluster.record(first.asksToLease(by("last"), key), second.asksToLease(by("other"), key));

    fakeCluster.record(first.then(task("gone", ABORTED)));
    fakeCluster.record(first.then(task("node", FAILED)));
    fakeCluster.record(first.element("map", 0, TaskExecution.Phase.FAILED));
    fakeCluster.record(first.then(task("map", FAILED)));
    assertThat(answers(first, 4))
        .containsExactlyInAnyOrder("node#0 miss", "map[0]#0 miss", "map[1]#0 miss", "last#0 miss");
    assertThat(claims()).isEqualTo(2);

    fakeCluster.record(first.becomes(WorkflowExecution.Phase.FAILED));
    assertThat(answers(second, 1)).containsExactly("other#0 miss");
  }

  @Test
  void aNodeThatEndsInTheBatchInWhichItAsksHoldsNothing() {
    fakeCluster.record(running().asksToLease(by("n0"), key).then(task("n0", ABORTED)));

    assertThat(claims()).isZero();
  }

  @Test
  void ofManyTransactionsAtOnceExactlyOneGetsTheLease() {
    List<TransitionScript> twins =
        Stream.generate(() -> running().asksToLease(by("n0"), key)).limit(12).toList();
    Uni.join()
        .all(twins.stream().map(twin -> recorder.record(twin.news())).toList())
        .andFailFast()
        .await()
        .indefinitely();
    String holding =
        fakeCluster
            .sql(
                "select name from admin.cache_claims c join admin.executions e"
                    + " on e.id = c.execution_id where key = $1 order by ticket limit 1",
                key)
            .iterator()
            .next()
            .getString(0);
    TransitionScript holder =
        twins.stream().filter(twin -> twin.id().getName().equals(holding)).findAny().orElseThrow();
    fakeCluster.record(holder.caches(key, 9).then(task("n0", SUCCEEDED)));

    assertThat(twins.stream().flatMap(twin -> answers(twin, 1).stream()))
        .hasSize(12)
        .containsOnly("n0#0 9", "n0#0 miss")
        .containsOnlyOnce("n0#0 miss");
  }

  @Test
  void eachWriterIsToldWhetherItFilledTheEntryAlsoWhenItAsksAgain() {
    TransitionScript script = running();
    fakeCluster.record(writes(writes(script, "first", 1, false), "twin", 2, false));
    fakeCluster.record(writes(script, "late", 3, false));
    TransitionScript again = running();
    fakeCluster.record(writes(writes(again, "first", 1, true), "late", 3, true));

    assertThat(verdicts(script, 3))
        .containsExactlyInAnyOrder("first true", "twin false", "late false");
    assertThat(verdicts(again, 2)).containsExactlyInAnyOrder("first true", "late false");
  }

  @Test
  void anEntryUnderTheFormerKeyHitsUntilItIsOverwritten() {
    TransitionScript script = running().caches(key + "former", 1);
    var lookup =
        CacheLookupRequested.newBuilder()
            .setRequester(by("a"))
            .setKey(key)
            .setFormerKey(key + "former")
            .setSerialize(true);
    fakeCluster.record(script.then(Transition.newBuilder().setCacheLookupRequested(lookup)));
    var write =
        CacheWriteRequested.newBuilder()
            .setKey(key)
            .setFormerKey(key + "former")
            .setOverwrite(true)
            .setOutputs(TransitionScript.data(2));
    script.then(Transition.newBuilder().setCacheWriteRequested(write));
    fakeCluster.record(script.looksUp(by("b"), key).looksUp(by("c"), key + "former"));

    assertThat(answers(script, 3)).containsExactlyInAnyOrder("a#0 1", "b#0 2", "c#0 miss");
  }

  @Test
  void anEntryUnderAReadOnlyKeyHitsUntilTheReaderHasItsOwn() {
    TransitionScript script = running().caches(key + "theirs", 1);
    var lookup = CacheLookupRequested.newBuilder().setKey(key).addReadOnlyKeys(key + "theirs");
    fakeCluster.record(
        script.then(Transition.newBuilder().setCacheLookupRequested(lookup.setRequester(by("a")))));
    script.overwrites(key, 2).looksUp(by("b"), key + "theirs");
    fakeCluster.record(
        script.then(Transition.newBuilder().setCacheLookupRequested(lookup.setRequester(by("c")))));

    assertThat(answers(script, 3)).containsExactlyInAnyOrder("a#0 1", "b#0 1", "c#0 2");
  }

  private TransitionScript writes(TransitionScript script, String node, long x, boolean again) {
    var write =
        CacheWriteRequested.newBuilder()
            .setRequester(by(node))
            .setKey(key)
            .setOutputs(TransitionScript.data(x))
            .setWantsAnswer(true)
            .setAsksAgain(again);
    return script.then(Transition.newBuilder().setCacheWriteRequested(write));
  }

  private List<String> verdicts(TransitionScript script, int count) {
    return fakeCluster.answers(script, count).stream()
        .map(event -> event.getCacheWritten())
        .map(answer -> answer.getRequester().getNodeId() + " " + answer.getWon())
        .toList();
  }

  private TransitionScript running() {
    return fakeCluster.execution().begins();
  }

  private void serve(TaskCache cache, TransitionScript script) {
    CacheRequests requests = new CacheRequests();
    script.news().forEach(transition -> requests.add(0, transition));
    outbox.transact(transaction -> cache.serve(transaction, requests)).await().indefinitely();
  }

  private int claims() {
    return fakeCluster.sql("select from admin.cache_claims where key = $1", key).rowCount();
  }

  private List<String> answers(TransitionScript script, int count) {
    return fakeCluster.answers(script, count).stream()
        .map(e -> describe(e.getCacheAnswered()))
        .toList();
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
