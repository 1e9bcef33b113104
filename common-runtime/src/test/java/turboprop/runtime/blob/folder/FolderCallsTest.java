package turboprop.runtime.blob.folder;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FolderCallsTest {
  @Test
  void aHangingFolderLetsItsCallersGoAndDropsWhatWasQueued() {
    CompletableFuture<Boolean> volume = new CompletableFuture<>();
    AtomicBoolean ran = new AtomicBoolean();
    try (var calls = new FolderCalls(Duration.ofMillis(500))) {
      var hanging = Stream.generate(() -> calls.run(volume::join)).limit(40).toList();
      var queued = calls.run(() -> ran.getAndSet(true));

      Stream.concat(hanging.stream(), Stream.of(queued))
          .forEach(
              call -> assertThatThrownBy(call::join).hasCauseInstanceOf(TimeoutException.class));

      volume.complete(true);
      assertThat(calls.run(ran::get).join()).isFalse();
    }
  }
}
