package turboprop.admin.history.recording;

import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.core.WorkflowExecution.Phase;
import io.smallrye.mutiny.Uni;
import io.vertx.pgclient.PgException;
import java.net.ConnectException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import turboprop.runtime.thread.OwnerThread;
import turboprop.v1.Transition;

class TransitionBatcherTest {
  private final OwnerThread thread = new OwnerThread("test");
  private final List<Integer> batchSizes = new ArrayList<>();
  private final Deque<CompletableFuture<Boolean>> commits = new ArrayDeque<>();
  private final List<Long> applied = new ArrayList<>();
  private final List<Long> setAside = new ArrayList<>();
  private final AtomicInteger outages = new AtomicInteger();
  private final Deque<Runnable> lingers = new ArrayDeque<>();
  private final TransitionBatcher batcher = new TransitionBatcher(this::slowCommit, lingers::add);

  @Test
  void progressLingersUntilItsTimeIsUpOrAnOutcomeFollows() {
    accept(Phase.QUEUED);
    accept(Phase.RUNNING);
    assertThat(batchSizes).isEmpty();
    accept(Phase.SUCCEEDED);
    commits.remove().complete(true);

    accept(Phase.RUNNING);
    lingers.remove().run();
    assertThat(batchSizes).containsExactly(3);
    lingers.remove().run();
    assertThat(batchSizes).containsExactly(3, 1);
  }

  @Test
  void pollsThatArriveDuringACommitBecomeOneBatch() {
    assertThat(List.of(accept(1), accept(2), accept(3))).allMatch(CompletableFuture::isDone);
    commits.remove().complete(true);

    assertThat(batchSizes).containsExactly(1, 5);
  }

  @Test
  void aFullBatchHoldsTheConsumerBack() {
    assertThat(accept(1)).isDone();
    var room = accept(TransitionBatcher.MAX_RECORDS);
    assertThat(room).isNotDone();

    commits.remove().complete(true);
    assertThat(room).isDone();
  }

  @Test
  void anOutageIsWaitedOutAndCostsNoRecord() {
    var failures =
        new ArrayDeque<Throwable>(
            List.of(
                new ConnectException("refused"),
                new PgException("deadlock detected", "ERROR", "40P01", null),
                new PgException("the database is read-only", "ERROR", "25006", null)));
    persevere(
        batch -> failures.isEmpty() ? apply(batch) : Uni.createFrom().failure(failures.pop()));

    assertThat(applied).containsExactly(0L, 1L, 2L, 3L, 4L);
    assertThat(setAside).isEmpty();
    assertThat(outages).hasValue(1);
  }

  @Test
  void onlyThePoisonousRecordIsSetAsideAndOrderIsKept() {
    persevere(
        batch ->
            batch.stream().anyMatch(record -> record.offset() == 3)
                ? Uni.createFrom().failure(new IllegalStateException("a bug"))
                : apply(batch));

    assertThat(applied).containsExactly(0L, 1L, 2L, 4L);
    assertThat(setAside).containsExactly(3L);
  }

  @Test
  void aFailureDuringTheShutdownSetsNothingAside() {
    thread.stop();
    var result = commit(batch -> Uni.createFrom().failure(new IllegalStateException("closed")));

    assertThat(result.subscribeAsCompletionStage()).isNotDone();
    assertThat(setAside).isEmpty();
  }

  @AfterEach
  void stop() {
    thread.stop();
  }

  private void persevere(Function<List<ConsumerRecord<String, byte[]>>, Uni<Void>> apply) {
    commit(apply).await().indefinitely();
    assertThat(thread.isRetryingAnOutage()).isFalse();
  }

  private Uni<Void> commit(Function<List<ConsumerRecord<String, byte[]>>, Uni<Void>> apply) {
    return new BatchRetrier(
            thread,
            apply,
            (record, cause) ->
                Uni.createFrom().voidItem().invoke(() -> setAside.add(record.offset())),
            outages::incrementAndGet)
        .commit(records(5));
  }

  private Uni<Void> apply(List<ConsumerRecord<String, byte[]>> batch) {
    batch.forEach(record -> applied.add(record.offset()));
    return Uni.createFrom().voidItem();
  }

  private Uni<Void> slowCommit(List<ConsumerRecord<String, byte[]>> batch) {
    batchSizes.add(batch.size());
    commits.add(new CompletableFuture<>());
    return Uni.createFrom().completionStage(commits.getLast()).replaceWithVoid();
  }

  private CompletableFuture<Void> accept(int records) {
    return batcher.accept(records(records)).subscribeAsCompletionStage();
  }

  private void accept(Phase phase) {
    Transition.Builder transition = Transition.newBuilder().setSequence(1);
    transition.getExecutionBuilder().getRefBuilder().setUid("uid");
    transition.getExecutionChangedBuilder().setPhase(phase);
    batcher
        .accept(List.of(new ConsumerRecord<>("", 0, 0, "//", transition.build().toByteArray())))
        .await()
        .indefinitely();
  }

  private static List<ConsumerRecord<String, byte[]>> records(int count) {
    return LongStream.range(0, count)
        .mapToObj(i -> new ConsumerRecord<>("", 0, i, "", new byte[0]))
        .toList();
  }
}
