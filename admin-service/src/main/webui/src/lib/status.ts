import { NodeExecution_Phase, TaskExecution_Phase, WorkflowExecution_Phase } from '@/gen/flyteidl/core/execution_pb';

/** The phases of executions, nodes and attempts in one vocabulary, the most urgent first. */
export const STATUSES = {
  failed: { label: 'Failed', isOver: true },
  timedOut: { label: 'Timed out', isOver: true },
  failing: { label: 'Failing', isOver: false },
  waiting: { label: 'Needs input', isOver: false },
  running: { label: 'Running', isOver: false },
  aborting: { label: 'Aborting', isOver: false },
  queued: { label: 'Queued', isOver: false },
  aborted: { label: 'Aborted', isOver: true },
  pending: { label: 'Not started', isOver: false },
  succeeded: { label: 'Succeeded', isOver: true },
  recovered: { label: 'Recovered', isOver: true },
  skipped: { label: 'Skipped', isOver: true },
} as const;

export type Status = keyof typeof STATUSES;

export const isOver = (status: Status): boolean => STATUSES[status].isOver;

const BY_PHASE_NAME: Record<string, Status> = {
  RUNNING: 'running',
  DYNAMIC_RUNNING: 'running',
  SUCCEEDING: 'running',
  SUCCEEDED: 'succeeded',
  RECOVERED: 'recovered',
  SKIPPED: 'skipped',
  FAILING: 'failing',
  FAILED: 'failed',
  RETRYABLE_FAILED: 'failed',
  TIMED_OUT: 'timedOut',
  ABORTING: 'aborting',
  ABORTED: 'aborted',
};

const reader =
  (names: Record<number, string>) =>
  (phase = 0): Status =>
    BY_PHASE_NAME[names[phase] ?? ''] ?? 'queued';

export const executionStatus = reader(WorkflowExecution_Phase);
export const nodeStatus = reader(NodeExecution_Phase);
export const attemptStatus = reader(TaskExecution_Phase);

/** How many there are of each status that occurs, the most urgent first. */
export type Tally = [Status, number][];

export function tally(statuses: Iterable<Status>): Tally {
  const counts = new Map((Object.keys(STATUSES) as Status[]).map((status) => [status, 0]));
  for (const status of statuses) counts.set(status, (counts.get(status) ?? 0) + 1);
  return [...counts].filter(([, n]) => n > 0);
}
