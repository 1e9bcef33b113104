import type { Execution } from '@/gen/flyteidl/admin/execution_pb';
import { millis } from '@/lib/format';

interface Choice {
  label: string;
  term?: string;
}

export const PHASES: Record<string, Choice> = {
  '': { label: 'Any phase' },
  running: { label: 'Running', term: 'value_in(phase,RUNNING;SUCCEEDING;FAILING;ABORTING)' },
  queued: { label: 'Queued', term: 'value_in(phase,UNDEFINED;QUEUED)' },
  succeeded: { label: 'Succeeded', term: 'eq(phase,SUCCEEDED)' },
  failed: { label: 'Failed', term: 'value_in(phase,FAILED;TIMED_OUT)' },
  aborted: { label: 'Aborted', term: 'eq(phase,ABORTED)' },
};

export const ORIGINS: Record<string, Choice> = {
  '': { label: 'Any origin' },
  manual: { label: 'Manual', term: 'eq(mode,MANUAL)' },
  scheduled: { label: 'Scheduled', term: 'eq(mode,SCHEDULED)' },
  repeated: { label: 'Relaunched or recovered', term: 'value_in(mode,RELAUNCH;RECOVERED)' },
  child: { label: 'Children', term: 'eq(mode,CHILD_WORKFLOW)' },
  top: { label: 'All but children', term: 'ne(mode,CHILD_WORKFLOW)' },
  archived: { label: 'Archived', term: 'eq(state,1)' },
};

export const AGES: Record<string, Choice & { hours?: number }> = {
  '': { label: 'Any time' },
  hour: { label: 'Last hour', hours: 1 },
  day: { label: 'Last 24 hours', hours: 24 },
  week: { label: 'Last 7 days', hours: 7 * 24 },
  month: { label: 'Last 30 days', hours: 30 * 24 },
};

export interface Filters {
  search: string;
  phase: string;
  origin: string;
  age: string;
}

/** The lists to ask for and merge. Admin's filters have no "or", and a search looks at several names. */
export function alternatives({ search, phase, origin, age }: Filters, now: number): string[][] {
  const hours = AGES[age]?.hours;
  // Rounded to the minute, so that the query's cache key does not change on every render.
  const since = hours && new Date(Math.floor(now / 60_000 - hours * 60) * 60_000).toISOString();
  const common = [PHASES[phase]?.term, ORIGINS[origin]?.term, since && `gte(created_at,${since})`].filter(
    (term) => typeof term === 'string',
  );
  const text = search.trim();
  const [, key, value] = /^([^=]+)=(.*)$/.exec(text) ?? [];
  if (key) return [[...common, `eq(execution_tag.key,${key})`, ...(value ? [`eq(execution_tag.value,${value})`] : [])]];
  if (text === '') return [common];
  return ['execution_name', 'workflow.name', 'launch_plan.name'].map((field) => [
    ...common,
    `contains(${field},${text})`,
  ]);
}

const createdAt = ({ closure }: Execution) => (closure?.createdAt ? millis(closure.createdAt) : 0);

export function newestFirst(lists: Execution[][]): Execution[] {
  const byName = new Map(lists.flat().map((execution) => [execution.id?.name, execution]));
  return [...byName.values()].sort((a, b) => createdAt(b) - createdAt(a));
}
