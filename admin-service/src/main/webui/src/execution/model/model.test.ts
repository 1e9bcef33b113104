import { fromJson, type JsonObject } from '@bufbuild/protobuf';
import { expect, test } from 'vitest';
import { TransitionSchema } from '@/gen/turboprop/v1/transitions_pb';
import { barsOf, rowsOf, ticks } from '../timeline/rows';
import { firstFailure, ownerOf } from './describe';
import { errorSummary } from './errors';
import { apply, emptyModel, runOf, type ExecutionModel } from './model';

const second = (n: number) => new Date(n * 1000).toISOString();
const node = (nodeId: string, phase: string, more: JsonObject = {}) => ({
  nodeChanged: { nodeId, specNodeId: nodeId.split('/').at(-1) ?? '', kind: 'TASK', phase, ...more },
});
const attempt = (number: number, phase: string) => ({
  attemptChanged: { id: { nodeId: 'a', attempt: number }, report: { phase } },
});
const element = (number: number, phase: string, settled = false) => ({
  elementChanged: { id: { nodeId: 'm', element: 0, attempt: number }, report: { phase }, settled },
});

/** Applies the changes to a new model. The nth change happens at second n. */
function modelOf(...changes: JsonObject[]): ExecutionModel {
  const model = emptyModel();
  changes.forEach((change, i) =>
    apply(model, fromJson(TransitionSchema, { sequence: i + 1, occurredAt: second(i + 1), ...change })),
  );
  return model;
}

function bars(model: ExecutionModel, key: string, now: number) {
  const run = model.runs.get(key);
  return run && barsOf(run, now * 1000).map(({ status, from, to }) => `${status} ${from / 1000}-${to / 1000}`);
}

test('a task that waits for a slot is queued, although its node is running', () => {
  const model = modelOf(node('a', 'QUEUED'), node('a', 'RUNNING'), attempt(0, 'WAITING_FOR_RESOURCES'));
  expect(model.runs.get('a')?.status).toBe('queued');
  expect(bars(model, 'a', 9)).toEqual(['queued 1-9']);
});

test('an outcome ends the attempts that are open, and says that they may still run', () => {
  const model = modelOf(node('a', 'RUNNING'), attempt(0, 'RUNNING'), { executionChanged: { phase: 'FAILED' } });
  expect(model.runs.get('a')?.status).toBe('aborted');
  expect(model.runs.get('a')?.attempts[0]?.reason).toContain('Stop unconfirmed');
});

test('a dynamic attempt runs until its graph ends, and fails with it', () => {
  const model = modelOf(
    node('a', 'RUNNING'),
    attempt(0, 'RUNNING'),
    node('a', 'DYNAMIC_RUNNING', { kind: 'DYNAMIC' }),
    attempt(0, 'FAILED'),
  );
  expect(model.runs.get('a')?.attempts).toMatchObject([{ status: 'failed', endedAt: 4000 }]);
});

test('each attempt has its own bar, with the waits between them', () => {
  const model = modelOf(
    node('a', 'RUNNING'),
    attempt(0, 'RUNNING'),
    attempt(0, 'FAILED'),
    attempt(1, 'QUEUED'),
    attempt(1, 'RUNNING'),
    attempt(1, 'SUCCEEDED'),
    node('a', 'SUCCEEDED'),
  );
  expect(bars(model, 'a', 99)).toEqual(['queued 1-2', 'failed 2-3', 'queued 3-5', 'succeeded 5-6']);
});

test('a cache hit leaves a mark', () => {
  expect(bars(modelOf(node('a', 'SUCCEEDED', { cacheStatus: 'CACHE_HIT' })), 'a', 9)).toEqual(['succeeded 1-1']);
});

test('an element has failed only when no attempt follows', () => {
  const start = [node('m', 'RUNNING', { kind: 'MAP' }), element(0, 'RUNNING'), element(0, 'FAILED')];
  expect(modelOf(...start).runs.get('m[0]')?.status).toBe('queued');
  expect(modelOf(...start, element(1, 'FAILED', true)).runs.get('m[0]')).toMatchObject({
    status: 'failed',
    endedAt: 4000,
  });
});

test('a repeat changes nothing', () => {
  const model = modelOf(node('a', 'QUEUED'), node('a', 'SUCCEEDED'), { ...node('a', 'QUEUED'), sequence: 1 });
  expect(model.runs.get('a')?.status).toBe('succeeded');
});

test('the graph of a retried dynamic task has only the nodes of its latest attempt', () => {
  const model = modelOf(
    node('d', 'DYNAMIC_RUNNING', { kind: 'DYNAMIC' }),
    node('d0/x', 'FAILED', { parentNodeId: 'd' }),
    node('d1/y', 'FAILED', { parentNodeId: 'd', parentAttempt: 1 }),
    node('d', 'FAILED', { kind: 'DYNAMIC' }),
  );
  expect(runOf(model, 'd', 'x')).toBeUndefined();
  expect(firstFailure(model)?.key).toBe('d1/y');
});

test('an arm is drawn in the graph of its branch, and a filter keeps what contains its matches', () => {
  const model = modelOf(
    node('start-node', 'SUCCEEDED', { kind: 'START' }),
    node('other', 'SUCCEEDED'),
    node('w', 'RUNNING', { kind: 'SUB_WORKFLOW' }),
    node('w/b', 'RUNNING', { kind: 'BRANCH', parentNodeId: 'w' }),
    node('w/b/arm', 'FAILED', { parentNodeId: 'w/b' }),
  );
  const failed = rowsOf(
    model,
    () => false,
    (run) => run.status === 'failed',
  );
  expect(failed.map(({ run, depth }) => [run.key, depth, ownerOf(model, run)])).toEqual([
    ['w', 0, ''],
    ['w/b', 1, 'w'],
    ['w/b/arm', 2, 'w'],
  ]);
  expect(rowsOf(model, () => false).map(({ run, isOpen }) => [run.key, isOpen])).toEqual([
    ['other', undefined],
    ['w', false],
  ]);
});

test('the axis has round marks', () => {
  expect(ticks(100_000, 5)).toEqual([0, 30_000, 60_000, 90_000]);
  expect(ticks(400 * 86_400_000, 5)).toHaveLength(5);
});

test.each([
  ['Trace:\n\n    Traceback (most recent call last):\n    ...\n\nMessage:\n\n    ValueError: dry', 'ValueError: dry'],
  ['Traceback (most recent call last):\n  ...\nKeyError: 1\n', 'KeyError: 1'],
  ['\nThe pod was evicted\nfrom its node', 'The pod was evicted'],
])('the summary of %j', (message, line) => {
  expect(errorSummary(message)).toBe(line);
});
