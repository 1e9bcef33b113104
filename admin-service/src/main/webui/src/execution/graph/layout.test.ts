import { fromJson, type JsonObject } from '@bufbuild/protobuf';
import { assert, expect, test } from 'vitest';
import { CompiledWorkflowClosureSchema } from '@/gen/flyteidl/core/compiler_pb';
import { descend } from '../model/graphDef';
import { CARD, draw, outline } from './layout';

const task = (id: string, name = id) => ({ id, taskNode: { referenceId: { name } } });
const many = (size: number) => Array.from({ length: size }, (_, i) => `n${i}`);

function graph(nodes: JsonObject[], after: Record<string, string[]>) {
  const upstream = Object.fromEntries(Object.entries(after).map(([id, ids]) => [id, { ids }]));
  const graphDef = descend(
    fromJson(CompiledWorkflowClosureSchema, { primary: { template: { nodes }, connections: { upstream } } }),
    [],
  );
  assert(graphDef);
  return graphDef;
}

test('arms stand between their branch and what needs it', () => {
  const condition = {
    comparison: { operator: 'GT', leftValue: { var: 'a.o0' }, rightValue: { primitive: { integer: 1 } } },
  };
  const branch = {
    id: 'if',
    branchNode: { ifElse: { case: { condition, thenNode: task('yes') }, elseNode: task('no') } },
  };
  const graphDef = graph([task('a'), branch, task('z')], { a: ['start-node'], if: ['a'], yes: ['a'], z: ['if'] });
  expect(outline(graphDef).links.map(({ from, to }) => `${from}>${to}`)).toEqual([
    'a>if',
    'if>yes',
    'if>no',
    'yes>z',
    'no>z',
  ]);
  expect(graphDef.steps.get('yes')?.arm?.condition).toBe('a.o0 > 1');
});

test('a fan of 10,000 calls is one card between its neighbours', () => {
  const fan = many(10_000);
  const after = { ...Object.fromEntries(fan.map((id) => [id, ['first']])), last: fan };
  const drawing = draw(graph([task('first'), ...fan.map((id) => task(id, 'work')), task('last')], after));
  expect(drawing?.cards.map(({ steps }) => steps.length)).toEqual([1, 10_000, 1]);
  expect(drawing?.links).toHaveLength(2);
});

test('a chain of 10,000 is not drawn', () => {
  const chain = many(10_000);
  const after = Object.fromEntries(chain.map((id, i) => [id, [`n${i - 1}`]]));
  expect(
    draw(
      graph(
        chain.map((id) => task(id, 'work')),
        after,
      ),
    ),
  ).toBeUndefined();
});

test('a long link goes round the cards that it passes', () => {
  const drawing = draw(
    graph([task('a'), task('constructor'), task('c')], { constructor: ['a'], c: ['a', 'constructor'] }),
  );
  const middle = drawing?.cards[1];
  const [via, ...more] = drawing?.links.flatMap((link) => link.via) ?? [];
  assert(middle && via);
  expect(more).toEqual([]);
  expect(via.x).toBe(middle.x + CARD.width / 2);
  expect(Math.abs(via.y - middle.y - CARD.height / 2)).toBeGreaterThan(CARD.height / 2);
});
