package turboprop.sandbox.up;

/** The free bytes at which the sandbox acts. Below {@code full}, the disk counts as full. */
record DiskLimits(long full) {
  static final long MIB = 1 << 20;

  /** The size of the reserve, a file that the sandbox deletes to get space on a full disk. */
  static final long RESERVE = 32 * MIB;

  /** A disk that has lost less than this since the last check is no longer being filled. */
  static final long STEADY = MIB / 4;

  /** Below this the reserve is deleted, and then Kafka is suspended, so that no new task starts. */
  static final long SUSPEND = 4 * MIB;

  /** Enough to start the servers: PostgreSQL's log grows by 16 MiB at a time. */
  static final long RESUME = 20 * MIB;

  /** The gap that keeps a disk near a limit from crossing it back and forth. */
  static final long SLACK = 16 * MIB;

  /** Enough to create a database and start on it. */
  static final long FIRST_START = 64 * MIB;

  /** A hundredth of the disk, within bounds that suit both 200 MB and many terabytes. */
  static DiskLimits forDiskOf(long size) {
    return new DiskLimits(Math.min(Math.max(size / 100, 24 * MIB), 256 * MIB));
  }

  /** With this much free, the disk is no longer full, even after the reserve is written again. */
  long clear() {
    return full + RESERVE + SLACK;
  }
}
