// The timeline's rows, bars and axis.
import { NodeChanged_Kind as Kind } from '@/gen/turboprop/v1/transitions_pb';
import type { Status } from '@/lib/status';
import { childrenOf, type Run, type ExecutionModel, type Timed } from '../model/model';

export interface Row {
  run: Run;
  depth: number;
  /** Undefined if there is nothing inside it. */
  isOpen?: boolean;
}

/** The tree of runs, in the order in which they were queued. A filter shows its matches with all that contains them. */
export function rowsOf(model: ExecutionModel, isOpen: (run: Run) => boolean, matches?: (run: Run) => boolean): Row[] {
  const rows: Row[] = [];
  function visit(parent: string, depth: number): void {
    for (const run of childrenOf(model, parent)) {
      const row: Row = { run, depth };
      const size = rows.push(row);
      if (childrenOf(model, run.key).length > 0) {
        if (matches || isOpen(run)) visit(run.key, depth + 1);
        row.isOpen = rows.length > size;
      }
      if (matches && rows.length === size && !matches(run)) rows.pop();
    }
  }
  visit('', 0);
  return rows;
}

export interface Bar {
  from: number;
  to: number;
  status: Status;
}

/** Each attempt that ran is a bar in the colour of its outcome, and all time between them is a wait. */
export function barsOf(run: Run, now: number): Bar[] {
  const end = run.endedAt ?? now;
  const hasOwnAttempts = run.attempts.length > 0 && (run.kind === Kind.TASK || run.element !== undefined);
  const whole = { ...run, startedAt: run.startedAt ?? run.attempts[0]?.startedAt };
  const tries: Timed[] = hasOwnAttempts ? run.attempts : [whole];
  const bars: Bar[] = [];
  let reached = run.queuedAt;
  for (const { startedAt, endedAt = end, status } of tries) {
    if (startedAt === undefined) continue;
    if (startedAt > reached) bars.push({ from: reached, to: startedAt, status: 'queued' });
    bars.push({ from: startedAt, to: endedAt, status });
    reached = endedAt;
  }
  if (end > reached && (bars.length === 0 || run.endedAt === undefined))
    bars.push({ from: reached, to: end, status: 'queued' });
  // A run that ended without running, such as a cache hit, still gets a bar.
  if (run.endedAt !== undefined && bars.every((bar) => bar.status === 'queued'))
    bars.push({ from: end, to: end, status: run.status });
  return bars;
}

export const timeIn = (bars: Bar[], isWanted: (bar: Bar) => boolean): number =>
  bars.filter(isWanted).reduce((sum, bar) => sum + bar.to - bar.from, 0);

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((n) => n * unit)),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR),
];

/** Round offsets from 0 that fit in a length of time: `most` of them, or fewer. */
export function ticks(length: number, most: number): number[] {
  const step = STEPS.find((each) => length / each <= most) ?? Math.ceil(length / most / DAY) * DAY;
  return Array.from({ length: Math.max(1, Math.ceil(length / step)) }, (_, i) => i * step);
}
