import { fromJson, type JsonObject } from '@bufbuild/protobuf';
import { expect, test } from 'vitest';
import { TransitionSchema } from '@/gen/turboprop/v1/transitions_pb';
import { barsOf, rowsOf, ticks } from '../timeline/rows';
import { firstFailure, ownerOf } from './describe';
import { gist } from './errors';
import { apply, emptyStory, runOf, type Story } from './story';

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

/** The nth of these happens at second n. */
function tell(...changes: JsonObject[]): Story {
  const story = emptyStory();
  changes.forEach((change, i) =>
    apply(story, fromJson(TransitionSchema, { sequence: i + 1, occurredAt: second(i + 1), ...change })),
  );
  return story;
}

function bars(story: Story, key: string, now: number) {
  const run = story.runs.get(key);
  return run && barsOf(run, now * 1000).map(({ status, from, to }) => `${status} ${from / 1000}-${to / 1000}`);
}

test('a task that waits for a slot is queued, although its node is running', () => {
  const story = tell(node('a', 'QUEUED'), node('a', 'RUNNING'), attempt(0, 'WAITING_FOR_RESOURCES'));
  expect(story.runs.get('a')?.status).toBe('queued');
  expect(bars(story, 'a', 9)).toEqual(['queued 1-9']);
});

test('an outcome ends the attempts that are open, and says that they may still run', () => {
  const story = tell(node('a', 'RUNNING'), attempt(0, 'RUNNING'), { executionChanged: { phase: 'FAILED' } });
  expect(story.runs.get('a')?.status).toBe('aborted');
  expect(story.runs.get('a')?.attempts[0]?.reason).toContain('Stop unconfirmed');
});

test('a dynamic attempt runs until its graph ends, and fails with it', () => {
  const story = tell(
    node('a', 'RUNNING'),
    attempt(0, 'RUNNING'),
    node('a', 'DYNAMIC_RUNNING', { kind: 'DYNAMIC' }),
    attempt(0, 'FAILED'),
  );
  expect(story.runs.get('a')?.attempts).toMatchObject([{ status: 'failed', endedAt: 4000 }]);
});

test('each attempt has its own bar, with the waits between them', () => {
  const story = tell(
    node('a', 'RUNNING'),
    attempt(0, 'RUNNING'),
    attempt(0, 'FAILED'),
    attempt(1, 'QUEUED'),
    attempt(1, 'RUNNING'),
    attempt(1, 'SUCCEEDED'),
    node('a', 'SUCCEEDED'),
  );
  expect(bars(story, 'a', 99)).toEqual(['queued 1-2', 'failed 2-3', 'queued 3-5', 'succeeded 5-6']);
});

test('a cache hit leaves a mark', () => {
  expect(bars(tell(node('a', 'SUCCEEDED', { cacheStatus: 'CACHE_HIT' })), 'a', 9)).toEqual(['succeeded 1-1']);
});

test('an element has failed only when no attempt follows', () => {
  const start = [node('m', 'RUNNING', { kind: 'MAP' }), element(0, 'RUNNING'), element(0, 'FAILED')];
  expect(tell(...start).runs.get('m[0]')?.status).toBe('queued');
  expect(tell(...start, element(1, 'FAILED', true)).runs.get('m[0]')).toMatchObject({
    status: 'failed',
    endedAt: 4000,
  });
});

test('a repeat changes nothing', () => {
  const story = tell(node('a', 'QUEUED'), node('a', 'SUCCEEDED'), { ...node('a', 'QUEUED'), sequence: 1 });
  expect(story.runs.get('a')?.status).toBe('succeeded');
});

test('the graph of a retried dynamic task has only the nodes of its latest attempt', () => {
  const story = tell(
    node('d', 'DYNAMIC_RUNNING', { kind: 'DYNAMIC' }),
    node('d0/x', 'FAILED', { parentNodeId: 'd' }),
    node('d1/y', 'FAILED', { parentNodeId: 'd', parentAttempt: 1 }),
    node('d', 'FAILED', { kind: 'DYNAMIC' }),
  );
  expect(runOf(story, 'd', 'x')).toBeUndefined();
  expect(firstFailure(story)?.key).toBe('d1/y');
});

test('an arm is drawn in the graph of its branch, and a filter keeps what contains its matches', () => {
  const story = tell(
    node('start-node', 'SUCCEEDED', { kind: 'START' }),
    node('other', 'SUCCEEDED'),
    node('w', 'RUNNING', { kind: 'SUB_WORKFLOW' }),
    node('w/b', 'RUNNING', { kind: 'BRANCH', parentNodeId: 'w' }),
    node('w/b/arm', 'FAILED', { parentNodeId: 'w/b' }),
  );
  const failed = rowsOf(
    story,
    () => false,
    (run) => run.status === 'failed',
  );
  expect(failed.map(({ run, depth }) => [run.key, depth, ownerOf(story, run)])).toEqual([
    ['w', 0, ''],
    ['w/b', 1, 'w'],
    ['w/b/arm', 2, 'w'],
  ]);
  expect(rowsOf(story, () => false).map(({ run, isOpen }) => [run.key, isOpen])).toEqual([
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
])('the gist of %j', (message, line) => {
  expect(gist(message)).toBe(line);
});
