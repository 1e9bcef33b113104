// Positions a graph's cards and links. The layout ignores phases, so nothing moves while an execution runs.
import { Graph, layout } from '@dagrejs/dagre';
import { keyOf } from '@/api/ids';
import { groupBy } from '@/lib/groupBy';
import type { GraphDef, Step } from '../model/graphDef';

export const CARD = { width: 196, height: 58 };
/** In a graph of more steps than this, many calls of the same entity at the same depth share one card. */
const STACK_THRESHOLD = 24;
const SMALLEST_STACK = 6;
/** Beyond these a drawing is unreadable, and laying it out takes seconds. */
const MAX_CARDS = 250;
const MAX_LINKS = 600;

export interface Card {
  id: string;
  /** A card with several steps is a stack. */
  steps: [Step, ...Step[]];
}

export interface Link {
  from: string;
  to: string;
}

export interface Point {
  x: number;
  y: number;
}

export interface Drawing {
  cards: (Card & Point)[];
  /** `via` holds the points that take a link around other cards. */
  links: (Link & { via: Point[] })[];
  width: number;
  height: number;
}

/** Each step's predecessors. An arm follows its branch, and the branch's dependants follow the arms. */
function predecessors({ steps, workflow }: GraphDef): Map<string, string[]> {
  const arms = groupBy(steps.values(), (step) => step.arm?.branch);
  const ends = (id: string): string[] => arms.get(id)?.flatMap((arm) => ends(arm.id)) ?? [id];
  const own = (id: string) => (workflow.connections?.upstream[id]?.ids ?? []).filter((other) => steps.has(other));
  const inherited = (step: Step | undefined): string[] =>
    step?.arm ? [...own(step.arm.branch), ...inherited(steps.get(step.arm.branch))] : [];
  return new Map(
    [...steps.values()].map((step) => {
      const implied = new Set(inherited(step));
      const direct = own(step.id).filter((id) => !implied.has(id));
      return [step.id, [...(step.arm ? [step.arm.branch] : []), ...direct.flatMap(ends)]];
    }),
  );
}

/** The length of the longest path to each step. */
function depths(before: Map<string, string[]>): Map<string, number> {
  const depth = new Map<string, number>();
  const unmet = new Map([...before].map(([id, others]) => [id, others.length]));
  const after = new Map([...before.keys()].map((id) => [id, [] as string[]]));
  for (const [id, others] of before) for (const other of others) after.get(other)?.push(id);
  const ready = [...before.keys()].filter((id) => unmet.get(id) === 0);
  for (const id of ready) {
    for (const next of after.get(id) ?? []) {
      depth.set(next, Math.max(depth.get(next) ?? 0, (depth.get(id) ?? 0) + 1));
      unmet.set(next, (unmet.get(next) ?? 0) - 1);
      if (unmet.get(next) === 0) ready.push(next);
    }
  }
  return depth;
}

/** Steps of one depth do not wait for each other, so stacking them makes no cycle. */
export function outline(graphDef: GraphDef): { cards: Card[]; links: Link[] } {
  const before = predecessors(graphDef);
  const depth = depths(before);
  const alike = groupBy(graphDef.steps.values(), (step) =>
    graphDef.steps.size > STACK_THRESHOLD && step.callee && !step.arm && !step.isFailureHandler
      ? `${depth.get(step.id) ?? 0} ${step.kind} ${keyOf(step.callee.id)}`
      : step,
  );
  const cards = [...alike.values()]
    .flatMap((steps) => (steps.length >= SMALLEST_STACK ? [steps] : steps.map((step) => [step])))
    .flatMap(([first, ...rest]): Card[] => (first ? [{ id: first.id, steps: [first, ...rest] }] : []));
  const cardOf = new Map(cards.flatMap((card) => card.steps.map((step) => [step.id, card.id] as const)));
  const links = cards.flatMap((card) => {
    const sources = card.steps.flatMap((step) => before.get(step.id) ?? []).map((id) => cardOf.get(id) ?? id);
    return [...new Set(sources)].map((from) => ({ from, to: card.id }));
  });
  return { cards, links };
}

/** Lays a graph out from left to right, unless it is too large to draw. */
export function draw(graphDef: GraphDef): Drawing | undefined {
  const { cards, links } = outline(graphDef);
  if (cards.length > MAX_CARDS || links.length > MAX_LINKS) return undefined;
  const graph = new Graph().setGraph({ rankdir: 'LR', nodesep: 30, ranksep: 44, edgesep: 14 });
  // Users choose ids, and the library keeps them as keys of plain objects.
  const safe = (id: string) => `#${id}`;
  for (const card of cards) graph.setNode(safe(card.id), { ...CARD });
  for (const link of links) graph.setEdge(safe(link.from), safe(link.to), {});
  layout(graph);
  const placed = cards.map((card) => {
    const centre = graph.node(safe(card.id)) as Point;
    return { ...card, x: centre.x - CARD.width / 2, y: centre.y - CARD.height / 2 };
  });
  return {
    cards: placed,
    links: links.map((link) => {
      const { points } = graph.edge(safe(link.from), safe(link.to)) as { points: Point[] };
      // The inner points alternate between a gap and a column of cards. Keep those in the columns.
      return { ...link, via: points.slice(1, -1).filter((_, i) => i % 2 === 1) };
    }),
    width: Math.max(0, ...placed.map(({ x }) => x)) + CARD.width,
    height: Math.max(0, ...placed.map(({ y }) => y)) + CARD.height,
  };
}

/** An SVG path that runs level past each column of cards, and bends only in the gaps. */
export function linkPath(from: Point, via: Point[], to: Point): string {
  const bend = (a: Point, b: Point) => `C${(a.x + b.x) / 2},${a.y} ${(a.x + b.x) / 2},${b.y} ${b.x},${b.y}`;
  let path = `M${from.x},${from.y}`;
  let last = from;
  for (const { x, y } of via) {
    path += `${bend(last, { x: x - CARD.width / 2, y })}H${x + CARD.width / 2}`;
    last = { x: x + CARD.width / 2, y };
  }
  return path + bend(last, to);
}
