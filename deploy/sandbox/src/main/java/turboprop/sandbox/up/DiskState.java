package turboprop.sandbox.up;

import java.util.function.Consumer;
import turboprop.runtime.host.FullDisk;

/** Tells the user and the services when the disk becomes full, and when it has room again. */
final class DiskState {
  private static final int PAUSE_MILLIS = 200;

  private final DataDisk disk;
  private final Consumer<String> say;
  private volatile boolean full;

  DiskState(DataDisk disk, Consumer<String> say) {
    this.disk = disk;
    this.say = say;
  }

  DataDisk disk() {
    return disk;
  }

  boolean isFull() {
    return full;
  }

  /** Does nothing if the disk is already marked as full. */
  synchronized void becomeFull() {
    if (!full) {
      full = true;
      FullDisk.begin("the disk that holds %s is full".formatted(disk.folder()));
      say.accept(
          "The disk that holds %s is full. Launches are refused until %d MiB are free"
              .formatted(disk.folder(), disk.limits().clear() / DiskLimits.MIB));
    }
  }

  synchronized void becomeClear() {
    full = false;
    FullDisk.end();
    say.accept("The disk has room again. Launches are accepted");
  }

  /** Returns once so many bytes are free, or a stop is asked for. */
  void awaitRoom(long bytes, ShutdownHook shutdown) {
    while (disk.freeBytes() < bytes && !shutdown.isRequested()) {
      becomeFull();
      shutdown.pause(PAUSE_MILLIS);
    }
  }
}
