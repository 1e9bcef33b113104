package turboprop.runtime.partition;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.runtime.partition.Rig.until;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.runtime.partition.shell.EventSink;

class PartitionHostTest extends OnServers {
  @Test
  void publishesInOrderWithHeadersAndThenEmptiesTheOutbox() {
    rig.start("one");
    rig.send("a", "add", "add", "add");

    assertThat(rig.saidUpTo("a", "3")).containsExactly("1", "2", "3");
    Map<String, String> headers = new HashMap<>();
    rig.records().get(0).headers().forEach(h -> headers.put(h.key(), new String(h.value(), UTF_8)));
    assertThat(headers)
        .containsEntry("ce_subject", "a")
        .containsEntry("ce_type", "tally")
        .containsKeys("ce_id", "ce_source", "ce_time", "ce_specversion", "ce_schemaversion");
    until(() -> rig.sql("select from @.outbox") == 0);
  }

  @Test
  void theNextOwnerSendsWhatACrashLeftAndDecidesNothingTwice() throws Exception {
    rig.failingSends.set(Integer.MAX_VALUE);
    var first = rig.start("one");
    rig.send("a", "add", "add");
    until(() -> first.count("inputs") == 2);
    first.crash();
    rig.failingSends.set(0);

    rig.send("a", "add", "end");
    rig.start("one");

    assertThat(distinct(rig.saidUpTo("a", "ended"))).containsExactly("1", "2", "3", "ended");
  }

  @Test
  void aFailedSendIsNeverOvertaken() {
    var owner = rig.start("one");
    rig.failingSends.set(1);
    for (int i = 1; i <= 5; i++) {
      int decided = i;
      rig.send("a", "add");
      until(() -> owner.count("inputs") == decided);
    }

    assertThat(distinct(rig.saidUpTo("a", "5"))).containsExactly("1", "2", "3", "4", "5");
  }

  @Test
  void aCommitWhoseAnswerIsLostTakesEffectOnce() {
    var owner = rig.start("one");
    rig.link.answersToLose.set(2);
    rig.send("a", "add", "work");
    rig.saidUpTo("a", "1");
    rig.send("a", "add");

    assertThat(rig.saidUpTo("a", "2")).containsExactly("1", "2");
    assertThat(rig.link.answersToLose).hasValue(0);
    assertThat(owner.tally.jobs).containsOnlyKeys("a");
  }

  @Test
  void outagesAreWaitedOutAndShowInReadiness() {
    var owner = rig.start("one");
    owner.tally.failingBlobReads.set(3);
    rig.link.down = true;
    rig.send("a", "add");
    until(() -> owner.host.notReadyReason().isPresent());
    rig.link.down = false;

    assertThat(rig.saidUpTo("a", "1")).containsExactly("1");
    until(() -> owner.host.notReadyReason().isEmpty());
    assertThat(owner.count("faults")).isZero();
  }

  @Test
  void aStaleOwnerCommitsNothingAndCarriesOnUnderANewEpoch() throws Exception {
    var stale = rig.start("one");
    rig.send("a", "add", "work");
    until(() -> stale.tally.jobs.containsKey("a"));
    EventSink<String> job = requireNonNull(stale.tally.jobs.get("a"));
    var usurper = rig.start("two");
    rig.saidUpTo("a", "taken over");
    usurper.crash();

    job.send("add");
    until(() -> stale.count("fenced") > 0 && !job.isOpen());
    rig.send("a", "add", "end");

    assertThat(distinct(rig.saidUpTo("a", "ended")))
        .containsExactly("1", "taken over", "2", "ended");
  }

  @Test
  void anIdleOwnerNoticesThatAStaleOneWroteBehindItsBack() {
    rig.start("one");
    rig.sql(
        "insert into @.timers values ('a', 'bell', 0, 0); update @.partitions set epoch = epoch + 1, guarded_epoch = epoch + 1");

    assertThat(rig.saidUpTo("a", "bell")).containsExactly("bell");
  }

  @Test
  void aFencedOwnerTakesNothingBackUntilKafkaConfirmsAndHearsOfLostNews() {
    var stale = rig.start("one");
    rig.send("a", "work");
    until(() -> stale.tally.jobs.containsKey("a"));
    EventSink<String> job = requireNonNull(stale.tally.jobs.get("a"));
    List<String> lost = new CopyOnWriteArrayList<>();
    job.send("add", () -> lost.add("committed"));
    rig.saidUpTo("a", "1");
    AtomicInteger questions = new AtomicInteger();
    stale.cutOff = questions;
    rig.sql("update @.partitions set epoch = 7, guarded_epoch = 7");

    job.send("add", () -> lost.add("fenced"));
    until(() -> questions.get() > 2);
    job.send("add", () -> lost.add("late"));
    until(() -> lost.size() == 2);
    assertThat(lost).containsExactly("fenced", "late");
    assertThat(rig.sql("select from @.partitions where epoch = 7")).isEqualTo(2);

    stale.cutOff = null;
    assertThat(distinct(rig.saidUpTo("a", "taken over"))).containsExactly("1", "taken over");
  }

  @Test
  void aRecordUnderAnotherKeyIsSetAside() {
    rig.sendUnder("b", "a", "add");
    rig.send("a", "add", "end");
    rig.start("one");

    assertThat(rig.saidUpTo("a", "ended")).containsExactly("1", "ended");
    until(() -> rig.sql("select from @.set_aside") == 1);
  }

  @Test
  void whatPostgresqlRefusesFailsOnlyTheInputThatCausedIt() {
    rig.sql("alter table @.entity_rows add check (entity <> 'bad' or name <> 'busy')");
    List<String> others = List.of("a", "b", "c", "d");
    others.forEach(entity -> rig.send(entity, "add"));
    rig.send("bad", "add", "work", "add");
    others.forEach(entity -> rig.send(entity, "add"));
    var owner = rig.start("one");

    assertThat(rig.saidUpTo("bad", "2")).containsExactly("1", "fault at 1", "2");
    others.forEach(entity -> assertThat(rig.saidUpTo(entity, "2")).containsExactly("1", "2"));
    assertThat(owner.tally.jobs).isEmpty();
  }

  @Test
  void aBlobThatCanNeverBeWrittenFailsOnlyItsInput() throws Exception {
    Files.writeString(rig.blobs.resolve("metadata"), "in the way");
    rig.send("a", "add", "store", "add");
    rig.start("one");

    assertThat(rig.saidUpTo("a", "2")).containsExactly("1", "fault at 1", "2");
  }

  @Test
  void aBatchEndsWhenItsOutputIsLarge() {
    rig.send("a", "hoard", "add", "hoard", "add", "not readable", "hoard", "hoard", "add");
    var owner = rig.start("one");

    assertThat(rig.saidUpTo("a", "3")).containsExactly("1", "2", "3");
    until(() -> owner.count("inputs") == 7);
    assertThat(owner.count("set.aside")).isEqualTo(1);
    assertThat(rig.sql("select from @.partitions where serial >= 3")).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(
      classes = {RangeAssignor.class, CooperativeStickyAssignor.class, PairedAssignor.class})
  void partitionsMoveBetweenLiveInstancesWithoutLossOrRepeat(Class<?> assignor) throws Exception {
    rig.assignor = assignor;
    List<String> entities = List.of("a", "b", "c", "d", "e", "f");
    Runnable round = () -> entities.forEach(entity -> rig.send(entity, "add", "add"));
    var first = rig.start("one");
    round.run();
    var second = rig.start("one");
    round.run();
    until(() -> first.partitions() == 1 && second.partitions() == 1);
    round.run();
    first.stop();
    round.run();

    for (String entity : entities) {
      rig.send(entity, "end");
      assertThat(distinct(rig.saidUpTo(entity, "ended")))
          .containsExactly("1", "2", "3", "4", "5", "6", "7", "8", "ended");
    }
  }

  @Test
  void timersFireOnceAndSurviveARestart() throws Exception {
    var first = rig.start("one");
    rig.send("now", "ring-soon");
    rig.send("later", "ring-late", "add");
    rig.send("hushed", "ring-late", "add");
    rig.send("ended", "ring-late", "add");
    List.of("later", "hushed", "ended").forEach(entity -> rig.saidUpTo(entity, "1"));
    rig.send("hushed", "hush", "add");
    rig.send("ended", "end");
    rig.saidUpTo("now", "bell");
    rig.saidUpTo("hushed", "2");
    rig.saidUpTo("ended", "ended");
    first.stop();

    assertThat(rig.sql("update @.timers set due_millis = 0")).isEqualTo(1);
    rig.start("one");

    assertThat(rig.saidUpTo("later", "bell")).containsExactly("1", "bell");
    assertThat(rig.said("now")).containsExactly("bell");
    assertThat(rig.sql("select from @.timers")).isZero();
  }

  @Test
  void onlyBusyEntitiesHearOfATakeoverAndBeforeAnyEvent() throws Exception {
    var first = rig.start("one");
    rig.send("busy", "work");
    rig.send("done", "work");
    until(() -> first.tally.jobs.size() == 2);
    requireNonNull(first.tally.jobs.get("done")).send("worked");
    rig.saidUpTo("done", "worked");
    first.stop();

    rig.send("busy", "add");
    rig.send("done", "add");
    rig.start("one");

    assertThat(rig.saidUpTo("busy", "1")).containsExactly("taken over", "1");
    assertThat(rig.saidUpTo("done", "1")).containsExactly("worked", "1");
  }

  @Test
  void aDecisionThatThrowsLeavesNoTraceAndHarmsNoOtherEntity() {
    rig.send("bad", "add", "throw", "add", "shout", "throw-twice", "not readable", "add");
    rig.send("good", "add");
    rig.send("x".repeat(3000), "add");
    var owner = rig.start("one");

    assertThat(rig.saidUpTo("bad", "3")).containsExactly("1", "fault at 1", "2", "fault at 2", "3");
    assertThat(rig.saidUpTo("good", "1")).containsExactly("1");
    until(() -> rig.sql("select from @.set_aside") == 3);
    assertThat(owner.count("set.aside")).isEqualTo(3);
  }

  @Test
  void anEntityWhoseRowsAreDamagedIsSetAside() {
    rig.sql("insert into @.entity_rows values ('bad', 'count', '\\xff')");
    rig.start("one");
    rig.send("bad", "add");
    rig.send("good", "add");

    assertThat(rig.saidUpTo("good", "1")).containsExactly("1");
    until(() -> rig.sql("select from @.set_aside") == 1);
  }

  @Test
  void aBlobIsThereBeforeTheRecordThatNamesIt() {
    rig.start("one");
    rig.send("a", "store", "add");

    assertThat(Path.of(rig.saidUpTo("a", "1").get(0))).hasContent("kept");
  }

  @Test
  void aTombstoneStaysUntilItExpires() {
    var owner = rig.start("one");
    rig.send("ended", "add", "end");
    rig.send("waiting", "add");
    rig.saidUpTo("ended", "ended");
    rig.saidUpTo("waiting", "1");

    owner.host.purge(Instant.now().plus(Duration.ofDays(13))).join();
    assertThat(rig.sql("select from @.entity_rows")).isEqualTo(2);
    owner.host.purge(Instant.now().plus(Duration.ofDays(15))).join();
    assertThat(rig.sql("select from @.entity_rows where entity = 'waiting'")).isEqualTo(1);
    assertThat(rig.sql("select from @.entity_rows where entity = 'ended'")).isZero();
  }

  @Test
  void aBacklogIsDecidedInFewCommits() {
    rig.send("a", IntStream.range(0, 3000).mapToObj(i -> "add").toArray(String[]::new));
    rig.start("one");

    assertThat(rig.saidUpTo("a", "3000")).hasSize(3000);
    assertThat(rig.sql("select from @.partitions where serial between 1 and 100")).isEqualTo(1);
  }
}
