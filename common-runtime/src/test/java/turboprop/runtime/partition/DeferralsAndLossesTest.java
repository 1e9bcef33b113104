package turboprop.runtime.partition;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static turboprop.runtime.partition.Rig.until;

import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.machine.NewerRelease;
import turboprop.v1.Stall;

class DeferralsAndLossesTest extends OnServers {
  private static final Uni<Void> REFUSED =
      Uni.createFrom().failure(new BlobStoreUnavailable("403 Forbidden", new IOException()));

  /** Enough to have some in each partition. */
  private static final List<String> OTHERS = List.of("a", "b", "c", "d", "e", "f");

  @Test
  void anEntityThatCannotBeRestoredWaitsAloneAndSaysWhy() {
    var owner = rig.start("one");
    owner.tally.restores.put("x", REFUSED);
    rig.send("x", "add", "ring-soon", "add");
    assertOthersCountTo(1);
    rig.send("x", "add");
    assertOthersCountTo(2);

    awaitDeferred(4);
    assertThat(owner.tally.stalls().oldest()).map(Stall::getCause).containsExactly("403 Forbidden");
    assertThat(owner.host.notReadyReason()).isEmpty();
    assertThat(rig.said("x")).isEmpty();
    owner.tally.restores.clear();

    assertThat(rig.saidUpTo("x", "bell")).containsExactly("1", "2", "3", "bell");
    assertThat(rig.sql("select from @.deferred")).isZero();
    assertThat(owner.tally.stalls().oldest()).isEmpty();
  }

  @Test
  void theNextOwnerDecidesWhatWasDeferredOnceAndInOrder() throws Exception {
    var first = rig.start("one");
    first.tally.restores.put("x", Uni.createFrom().nothing());
    rig.send("x", "add", "size");
    assertOthersCountTo(1);
    awaitDeferred(2);
    first.crash();

    rig.send("x", "add");
    rig.start("one");

    assertThat(rig.saidUpTo("x", "2")).containsExactly("1", "1 rows", "2");
    assertThat(rig.sql("select from @.deferred")).isZero();
  }

  @Test
  void aSlowWriteHoldsUpOnlyItsEntityAndKeepsTheDecision() {
    var owner = rig.start("one");
    rig.send("x", "work", "add");
    rig.saidUpTo("x", "1");
    until(() -> owner.tally.jobs.containsKey("x"));
    var written = new CompletableFuture<Void>();
    rig.blobWrites = Uni.createFrom().completionStage(written);
    owner.tally.restores.put("x", Uni.createFrom().nothing());
    rig.send("x", "store", "add");
    awaitDeferred(2);
    requireNonNull(owner.tally.jobs.get("x")).send("worked");
    assertOthersCountTo(1);
    assertThat(rig.said("x")).containsExactly("1");

    written.complete(null);

    List<String> said = rig.saidUpTo("x", "worked");
    assertThat(said).hasSize(4).endsWith("2", "worked");
    assertThat(Path.of(said.get(1))).hasContent("kept");
  }

  @Test
  void whatPostgresqlRefusesOfDeferredWorkFailsOnlyItsInput() {
    rig.sql("alter table @.entity_rows add check (name <> 'busy')");
    var written = new CompletableFuture<Void>();
    rig.blobWrites = Uni.createFrom().completionStage(written);
    rig.send("x", "add", "store", "work", "add");
    rig.start("one");
    awaitDeferred(4);

    written.complete(null);

    assertThat(rig.saidUpTo("x", "2")).hasSize(4).startsWith("1").endsWith("fault at 1", "2");
    assertThat(rig.sql("select from @.deferred")).isZero();
  }

  @Test
  void aTerminationOvertakesWhatWaitsForTheStore() {
    var owner = rig.start("one");
    owner.tally.restores.put("unreadable", REFUSED);
    rig.blobWrites = REFUSED;
    rig.send("unreadable", "add");
    rig.send("unwritable", "store");
    awaitDeferred(2);

    rig.send("unreadable", "end");
    rig.send("unwritable", "end");

    assertThat(rig.saidUpTo("unreadable", "1")).startsWith("ended", "1");
    assertThat(rig.saidUpTo("unwritable", "fault at 0")).startsWith("ended", "fault at 0");
    awaitDeferred(0);
    assertThat(owner.tally.stalls().oldest()).isEmpty();
  }

  @Test
  void aLargeEntityIsRestoredWhole() {
    rig.sql(
        "insert into @.entity_rows select 'x', chr(65500 + n % 2 * 100) || n, ''"
            + " from generate_series(1, 3500) n");
    rig.send("x", "size");
    rig.start("one");

    assertThat(rig.saidUpTo("x", "3500 rows")).hasSize(1);
  }

  @Test
  void unknownEventsAndNewerStateAreLeftToALaterRelease() throws Exception {
    var old = rig.start("one");
    old.tally.restores.put("y", Uni.createFrom().failure(new NewerRelease("format 2")));
    rig.send("x", "add", "future", "size");
    rig.send("y", "add");
    awaitDeferred(3);
    rig.send("x", "add");
    rig.send("y", "add");
    awaitDeferred(5);
    assertOthersCountTo(1);
    assertThat(rig.saidUpTo("x", "1")).containsExactly("1");
    assertThat(old.tally.stalls().oldest()).hasSize(2);
    assertThat(old.count("set.aside")).isZero();
    old.stop();

    rig.runsLaterRelease = true;
    rig.start("one");

    assertThat(rig.saidUpTo("x", "3")).containsExactly("1", "2", "1 rows", "3");
    assertThat(rig.saidUpTo("y", "2")).containsExactly("1", "2");
  }

  @Test
  void anEntityThatWaitsForALaterReleaseCanStillEnd() {
    rig.start("one");
    rig.send("x", "future", "size", "end");
    rig.saidUpTo("x", "ended");
    rig.send("x", "add");

    assertThat(rig.saidUpTo("x", "1")).containsExactly("ended", "1");
  }

  @Test
  void aLossIsRememberedForAsLongAsItsInputsAreDeferred() throws Exception {
    var first = rig.start("one");
    commitSomethingAfterASnapshot();
    first.tally.restores.put("x", REFUSED);
    loseCommitsSinceTheSnapshot();
    rig.send("x", "size");
    awaitDeferred(2);
    assertOthersCountTo(1);
    first.stop();

    rig.start("one");

    assertThat(rig.saidUpTo("x", "lost add")).containsOnlyOnce("2");
  }

  @Test
  void aBuildOfTheFirstFormatCannotClaimAPartitionBack() {
    rig.start("one");

    assertThatThrownBy(() -> rig.sql("update @.partitions set epoch = partitions.epoch + 1"))
        .hasMessageContaining("only_a_newer_turboprop_can_claim_this_partition");
  }

  @Test
  void anOwnerNoticesLostCommitsAndDecidesTheirInputsAsLost() {
    var owner = rig.start("one");
    commitSomethingAfterASnapshot();

    loseCommitsSinceTheSnapshot();
    rig.send("x", "size");

    assertThat(distinct(rig.saidUpTo("x", "2 rows")))
        .containsExactly("1", "2", "lost state", "taken over", "lost add", "2 rows");
    assertThat(owner.count("lost.commits")).isPositive();
    rig.send("x", "add", "end");
    assertThat(rig.saidUpTo("x", "ended")).endsWith("2", "ended");
    assertThat(rig.sql("select from @.partitions where offsets::text like '%lost/%'")).isZero();
  }

  @Test
  void soDoesTheOwnerAfterIt() throws Exception {
    var first = rig.start("one");
    commitSomethingAfterASnapshot();
    until(() -> rig.hasSavedCommits("one"));
    first.crash();

    loseCommitsSinceTheSnapshot();
    rig.send("x", "size");
    rig.start("one");

    assertThat(distinct(rig.saidUpTo("x", "2 rows")))
        .containsExactly("1", "2", "lost state", "taken over", "lost add", "2 rows");
  }

  private void commitSomethingAfterASnapshot() {
    rig.send("x", "work", "add");
    rig.saidUpTo("x", "1");
    rig.sql("create table @.old_partitions as table @.partitions");
    rig.sql("create table @.old_rows as table @.entity_rows");
    rig.send("x", "add");
    rig.saidUpTo("x", "2");
    until(() -> rig.sql("select from @.outbox") == 0);
  }

  private void loseCommitsSinceTheSnapshot() {
    rig.sql(
        """
        update @.partitions p set serial = old.serial, offsets = old.offsets
        from @.old_partitions old where old.partition = p.partition;
        delete from @.entity_rows;
        insert into @.entity_rows table @.old_rows""");
  }

  private void assertOthersCountTo(int count) {
    OTHERS.forEach(entity -> rig.send(entity, "add"));
    OTHERS.forEach(entity -> assertThat(rig.saidUpTo(entity, "" + count)).hasSize(count));
  }

  private void awaitDeferred(int records) {
    until(() -> rig.sql("select from @.deferred") == records);
  }
}
