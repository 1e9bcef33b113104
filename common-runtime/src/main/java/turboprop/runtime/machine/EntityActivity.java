package turboprop.runtime.machine;

/** What an entity is doing between its events. It is stored in the table {@code standings}. */
public enum EntityActivity {
  /** It has effects in flight. It stays in memory, and a new owner wakes it. */
  BUSY,
  /** It waits only for records and timers, so it can leave memory. */
  WAITING,
  /** It is only a tombstone. Its rows are deleted once the topics can hold no repeat for it. */
  ENDED
}
