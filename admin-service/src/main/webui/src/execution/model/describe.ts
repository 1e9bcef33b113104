// Labels, statuses and times of runs, for display.
import { CatalogCacheStatus } from '@/gen/flyteidl/core/catalog_pb';
import { NodeChanged_Kind as Kind } from '@/gen/turboprop/v1/transitions_pb';
import { shortName } from '@/lib/format';
import { isOver, type Status } from '@/lib/status';
import type { Step, StepKind } from './graphDef';
import { childrenOf, type Run, type ExecutionModel, type Timed } from './model';

export type RunKind = StepKind | 'dynamic';

const KINDS: Partial<Record<Kind, RunKind>> = {
  [Kind.DYNAMIC]: 'dynamic',
  [Kind.BRANCH]: 'branch',
  [Kind.SUB_WORKFLOW]: 'workflow',
  [Kind.LAUNCH_PLAN]: 'launch_plan',
  [Kind.GATE]: 'gate',
  [Kind.MAP]: 'map',
};

export function kindOf(run: Run | undefined, step?: Step): RunKind {
  if (run?.graphUri) return 'dynamic';
  return (run?.element === undefined ? step?.kind : undefined) ?? (run && KINDS[run.kind]) ?? 'task';
}

export function labelOf(run: Run, step?: Step): string {
  if (run.element !== undefined) return `${step?.label ?? ''}[${run.element}]`;
  return step?.label ?? (run.task ? shortName(run.task.name) : run.specId);
}

/** @param isClosed whether the graph that the step is in has ended */
export function statusOf(run: Run | undefined, step?: Step, isClosed = false): Status {
  if (!run) return isClosed ? 'skipped' : 'pending';
  return run.status === 'running' && step?.kind === 'gate' ? 'waiting' : run.status;
}

export const isCached = (run: Run): boolean => run.cache === CatalogCacheStatus.CACHE_HIT;

/** Whether it has a graph or elements to show. */
export const canOpen = (run: Run, model: ExecutionModel): boolean =>
  run.kind !== Kind.BRANCH && childrenOf(model, run.key).length > 0;

/** How long it has run, without the wait before. */
export const runningTime = ({ startedAt, endedAt, status }: Timed, now: number): number | undefined =>
  startedAt === undefined ? undefined : (isOver(status) ? (endedAt ?? startedAt) : now) - startedAt;

export const waitingTime = ({ queuedAt, startedAt, endedAt }: Timed, now: number): number =>
  (startedAt ?? endedAt ?? now) - queuedAt;

/** The run that failed first, at the deepest level, which is where to start looking. */
export function firstFailure(model: ExecutionModel, parent = ''): Run | undefined {
  let first: Run | undefined;
  const attempt = model.contents.get(parent)?.attempt;
  for (const run of childrenOf(model, parent)) {
    const hasFailed = ['failed', 'timedOut', 'failing'].includes(run.status) && run.parentAttempt === attempt;
    if (hasFailed && (!first || (run.endedAt ?? Infinity) < (first.endedAt ?? Infinity))) first = run;
  }
  return first && (firstFailure(model, first.key) ?? first);
}

/** The key of the run in whose graph or map this one is drawn. */
export function ownerOf(model: ExecutionModel, run: Run): string {
  const parent = model.runs.get(run.parent);
  return parent?.kind === Kind.BRANCH ? ownerOf(model, parent) : run.parent;
}
