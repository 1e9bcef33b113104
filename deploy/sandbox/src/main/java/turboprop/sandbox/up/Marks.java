package turboprop.sandbox.up;

/**
 * The amounts of free space, in bytes, at which the sandbox acts.
 *
 * @param full below this the disk counts as full
 */
record Marks(long full) {
  static final long MIB = 1 << 20;

  /** What the sandbox sets aside while there is room, and gives up when there is none. */
  static final long RESERVE = 32 * MIB;

  /** A disk that has lost less than this since the last look is no longer being filled. */
  static final long STEADY = MIB / 4;

  /** Below this the reserve goes, and after it Kafka, so that no task is started only to fail. */
  static final long SUSPEND = 4 * MIB;

  /** Enough to start the servers: PostgreSQL's log grows by 16 MiB at a time. */
  static final long RESUME = 20 * MIB;

  /** The gap that keeps a disk near a mark from crossing it back and forth. */
  static final long SLACK = 16 * MIB;

  /** Enough to create a database and start on it. */
  static final long FIRST_START = 64 * MIB;

  /** A hundredth of the disk, within bounds that suit both 200 MB and many terabytes. */
  static Marks forDiskOf(long size) {
    return new Marks(Math.min(Math.max(size / 100, 24 * MIB), 256 * MIB));
  }

  /** From here on the disk has room again, even after the reserve has been set aside. */
  long clear() {
    return full + RESERVE + SLACK;
  }
}
