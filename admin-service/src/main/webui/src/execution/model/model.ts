// An execution's state, built from its transitions. Past and live transitions go through the same code.
import type { JsonObject } from '@bufbuild/protobuf';
import type { NamedId } from '@/api/ids';
import { CatalogCacheStatus } from '@/gen/flyteidl/core/catalog_pb';
import type { ExecutionError, TaskLog } from '@/gen/flyteidl/core/execution_pb';
import type { Identifier } from '@/gen/flyteidl/core/identifier_pb';
import type { LiteralType } from '@/gen/flyteidl/core/types_pb';
import type { AttemptReport } from '@/gen/turboprop/v1/common_pb';
import {
  type AttemptChanged,
  type ElementChanged,
  type ExecutionChanged,
  type NodeChanged,
  NodeChanged_Kind as Kind,
  type Transition,
} from '@/gen/turboprop/v1/transitions_pb';
import { millis } from '@/lib/format';
import { attemptStatus, executionStatus, isOver, nodeStatus, type Status } from '@/lib/status';

/** Something that waits, then runs, then ends. Times are in milliseconds since 1970. */
export interface Timed {
  status: Status;
  queuedAt: number;
  startedAt?: number;
  endedAt?: number;
  error?: ExecutionError;
}

export interface Attempt extends Timed {
  number: number;
  reason: string;
  /** Flyte's name for what runs it, once that is known. */
  plugin?: string;
  logs: TaskLog[];
  customInfo?: JsonObject;
}

/** A node, or one element of a map. */
export interface Run extends Timed {
  /** A node's id, or that of a map with the element's index in brackets. */
  key: string;
  nodeId: string;
  element?: number;
  /** The key of the run that this is part of, which is empty at the top. */
  parent: string;
  parentAttempt: number;
  /** The node's id in its own graph. */
  specId: string;
  kind: Kind;
  task?: Identifier;
  attempts: Attempt[];
  cache: CatalogCacheStatus;
  cachedFrom?: NamedId;
  child?: NamedId;
  deckUri: string;
  /** Identifies the graph that a dynamic task built. */
  graphUri: string;
  isEager: boolean;
}

/** What one run contains. Only the nodes of its latest attempt are in `current`. */
interface RunContents {
  all: Run[];
  attempt: number;
  current: Map<string, Run>;
}

/** The model is changed in place, because a copy for each of a million transitions would be too slow. */
export interface ExecutionModel extends Timed {
  sequence: number;
  latestAt: number;
  /** What the execution waits for, or why it was aborted. */
  reason: string;
  runs: Map<string, Run>;
  contents: Map<string, RunContents>;
  gates: Run[];
  signals: Map<string, LiteralType>;
}

export const emptyModel = (): ExecutionModel => ({
  sequence: 0,
  latestAt: 0,
  status: 'queued',
  queuedAt: 0,
  reason: '',
  runs: new Map(),
  contents: new Map(),
  gates: [],
  signals: new Map(),
});

export const elementKey = (nodeId: string, element: number): string => `${nodeId}[${element}]`;

export const childrenOf = (model: ExecutionModel, key: string): Run[] => model.contents.get(key)?.all ?? [];

/** The run of a node in the latest attempt of `parent`. */
export const runOf = (model: ExecutionModel, parent: string, specId: string): Run | undefined =>
  model.contents.get(parent)?.current.get(specId);

/** The runs from the top down to this one. */
export function lineage(model: ExecutionModel, key: string): Run[] {
  const run = model.runs.get(key);
  return run ? [...lineage(model, run.parent), run] : [];
}

function advance(timed: Timed, status: Status, at: number): void {
  timed.status = status;
  if (isOver(status)) timed.endedAt ??= at;
  else if (status === 'running') timed.startedAt ??= at;
}

type RunLocation = Pick<Run, 'key' | 'nodeId' | 'element' | 'parent' | 'parentAttempt' | 'specId' | 'kind'>;

function add(model: ExecutionModel, location: RunLocation, at: number): Run {
  const run: Run = {
    status: 'queued',
    queuedAt: at,
    attempts: [],
    cache: CatalogCacheStatus.CACHE_DISABLED,
    deckUri: '',
    graphUri: '',
    isEager: false,
    ...location,
  };
  model.runs.set(run.key, run);
  if (run.kind === Kind.GATE) model.gates.push(run);
  const contents = model.contents.get(run.parent) ?? { all: [], attempt: 0, current: new Map<string, Run>() };
  model.contents.set(run.parent, contents);
  if (run.parentAttempt > contents.attempt) contents.current.clear();
  contents.attempt = run.parentAttempt;
  contents.current.set(run.specId, run);
  contents.all.push(run);
  return run;
}

function applyReport(run: Run, number: number, report: AttemptReport, at: number): Attempt {
  let attempt = run.attempts.find((each) => each.number === number);
  if (!attempt) {
    attempt = { number, status: 'queued', queuedAt: at, reason: '', logs: [] };
    run.attempts.push(attempt);
  }
  // The gateway's clock may be behind propeller's.
  if (report.startedAt) attempt.startedAt ??= Math.min(at, Math.max(attempt.queuedAt, millis(report.startedAt)));
  advance(attempt, attemptStatus(report.phase), at);
  attempt.reason = report.reason;
  if (report.plugin) attempt.plugin = report.plugin;
  attempt.customInfo = report.customInfo ?? attempt.customInfo;
  if (report.logs.length > 0) attempt.logs = report.logs;
  if (report.result.case === 'error') attempt.error = report.result.value;
  return attempt;
}

function executionChanged(model: ExecutionModel, change: ExecutionChanged, at: number): void {
  advance(model, executionStatus(change.phase), at);
  model.reason = change.reason;
  if (change.result.case === 'error') model.error = change.result.value;
  if (isOver(model.status)) model.runs.forEach((run) => closeUnseen(run, at));
}

/** Closes a run that is still open when admin ends its execution, since no transition will follow for it. */
function closeUnseen(run: Run, at: number): void {
  for (const attempt of run.attempts.filter(({ status }) => !isOver(status))) {
    advance(attempt, 'aborted', at);
    attempt.reason = 'Stop unconfirmed: the work may still be running.';
  }
  if (!isOver(run.status)) advance(run, 'aborted', at);
}

function nodeChanged(model: ExecutionModel, change: NodeChanged, at: number): void {
  const { nodeId, kind, parentAttempt } = change;
  if (kind === Kind.START || kind === Kind.END) return;
  const run =
    model.runs.get(nodeId) ??
    add(
      model,
      { key: nodeId, nodeId, parent: change.parentNodeId, parentAttempt, specId: change.specNodeId, kind },
      at,
    );
  const status = nodeStatus(change.phase);
  // A task's node is RUNNING from the moment that it asks for a slot. So use its attempts' status.
  const isUpToAttempts = kind === Kind.TASK && status === 'running';
  if (!isUpToAttempts) advance(run, status, at);
  run.kind = kind;
  run.error = change.result.case === 'error' ? change.result.value : undefined;
  run.cache = change.cacheStatus;
  run.child = change.child;
  run.deckUri = change.deckUri;
  run.graphUri = change.dynamicWorkflow?.uri ?? run.graphUri;
  run.isEager = change.isEager;
  const source = change.catalogKey?.sourceExecution.value;
  run.task ??= source?.taskId;
  if (run.cache === CatalogCacheStatus.CACHE_HIT) run.cachedFrom = source?.nodeExecutionId?.executionId;
}

function attemptChanged(model: ExecutionModel, { id, report, ...change }: AttemptChanged, at: number): void {
  const run = id && model.runs.get(id.nodeId);
  if (!run || !report) return;
  run.task = change.task;
  run.deckUri ||= report.deckUri;
  const attempt = applyReport(run, id.attempt, report, at);
  if (run.kind !== Kind.TASK || isOver(run.status)) return;
  run.startedAt ??= attempt.startedAt;
  if (run.status !== 'failing' && !isOver(attempt.status)) run.status = attempt.status;
}

function elementChanged(model: ExecutionModel, { id, report, ...change }: ElementChanged, at: number): void {
  if (!id || !report) return;
  const { nodeId, element = 0 } = id;
  const key = elementKey(nodeId, element);
  const run =
    model.runs.get(key) ??
    add(
      model,
      { key, nodeId, element, parent: nodeId, parentAttempt: 0, specId: String(element), kind: Kind.TASK },
      at,
    );
  run.cache = change.cacheStatus;
  run.child = change.child ?? run.child;
  if (run.child) run.kind = Kind.LAUNCH_PLAN;
  const attempt = applyReport(run, id.attempt, report, at);
  run.startedAt ??= attempt.startedAt;
  run.error = change.settled ? attempt.error : undefined;
  // A job that was cancelled where it ran is an aborted attempt, which fails its element.
  const status = run.error ? 'failed' : attempt.status;
  advance(run, change.settled || !isOver(status) ? status : 'queued', at);
}

export function apply(model: ExecutionModel, { sequence, occurredAt, kind }: Transition): void {
  if (sequence <= model.sequence) return;
  model.sequence = Number(sequence);
  const at = occurredAt ? millis(occurredAt) : model.queuedAt;
  model.queuedAt ||= at;
  model.latestAt = Math.max(model.latestAt, at);
  switch (kind.case) {
    case 'executionChanged':
      executionChanged(model, kind.value, at);
      break;
    case 'nodeChanged':
      nodeChanged(model, kind.value, at);
      break;
    case 'attemptChanged':
      attemptChanged(model, kind.value, at);
      break;
    case 'elementChanged':
      elementChanged(model, kind.value, at);
      break;
    case 'signalRequested':
      if (kind.value.type) model.signals.set(kind.value.signalId, kind.value.type);
      break;
  }
}
