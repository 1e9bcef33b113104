import {
  type Edge,
  type EdgeProps,
  Handle,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
} from '@xyflow/react';
import '@xyflow/react/dist/base.css';
import { Maximize, Minus, Plus } from 'lucide-react';
import { createContext, use, useEffect, useEffectEvent, useMemo, useRef } from 'react';
import { useWidth } from '@/lib/hooks';
import { IconButton } from '@/ui/buttons';
import type { Step } from '../model/graphDef';
import { CardView, stackAppearance } from './CardView';
import { CARD, type Card, type Drawing, linkPath, type Point } from './layout';
import type { Appearance } from './appearance';

// React Flow gets only what never changes. Cards read their phases from this context.
const AppearanceContext = createContext(new Map<string, Appearance>());

type CardNode = Node<{ card: Card }, 'card'>;
type LinkEdge = Edge<{ via: Point[] }, 'link'>;

function CardNodeView({ id, data }: NodeProps<CardNode>) {
  return (
    <>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <CardView card={data.card} appearance={use(AppearanceContext).get(id) ?? {}} />
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </>
  );
}

function LinkView({ source, target, sourceX, sourceY, targetX, targetY, data }: EdgeProps<LinkEdge>) {
  const appearances = use(AppearanceContext);
  const ends = [appearances.get(source), appearances.get(target)];
  const isIdle = ends.some((appearance) => appearance?.status === 'pending' || appearance?.status === 'skipped');
  const path = linkPath({ x: sourceX, y: sourceY }, data?.via ?? [], { x: targetX, y: targetY });
  return (
    <g
      className="graph-link"
      data-idle={isIdle || undefined}
      data-selected={ends.some((appearance) => appearance?.isSelected) || undefined}
    >
      <path d={path} />
      <path d={`M${targetX - 6},${targetY - 4}l5,4l-5,4`} />
    </g>
  );
}

const NODE_TYPES = { card: CardNodeView };
const EDGE_TYPES = { link: LinkView };
const MARGIN = 32;
/** Names cannot be read below this zoom. A graph that does not fit at this zoom opens at its left end. */
const SMALLEST_READABLE = 0.62;

interface Props {
  drawing: Drawing;
  appearanceOf: (step: Step) => Appearance;
  onStack: (id: string) => void;
}

function Flow({ drawing, appearanceOf, onStack }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const width = useWidth(frame);
  const flow = useReactFlow();
  const hasMoved = useRef(false);
  const { nodes, edges } = useMemo(
    () => ({
      // In this order, the tab key goes from left to right.
      nodes: drawing.cards
        .toSorted((a, b) => a.x - b.x || a.y - b.y)
        .map((card): CardNode => ({
          id: card.id,
          type: 'card',
          position: { x: card.x, y: card.y },
          data: { card },
          ...CARD,
        })),
      edges: drawing.links.map(({ from, to, via }, i): LinkEdge => ({
        id: String(i),
        type: 'link',
        source: from,
        target: to,
        data: { via },
      })),
    }),
    [drawing],
  );
  const appearances = new Map(
    drawing.cards.map(({ id, steps }) => [
      id,
      steps.length > 1 ? stackAppearance(steps.map(appearanceOf), () => onStack(id)) : appearanceOf(steps[0]),
    ]),
  );
  const selected = drawing.cards.find(({ id }) => appearances.get(id)?.isSelected);

  /** Pans just far enough to bring a card into view. */
  function reveal(card: Point | undefined, { x, y, zoom } = flow.getViewport()): void {
    const within = (offset: number, at: number, size: number, room: number) =>
      Math.max(MARGIN - at * zoom, Math.min(offset, room - MARGIN - (at + size) * zoom));
    const height = frame.current?.clientHeight ?? 0;
    void flow.setViewport(
      card
        ? { x: within(x, card.x, CARD.width, width), y: within(y, card.y, CARD.height, height), zoom }
        : { x, y, zoom },
    );
  }

  function fit(smallest: number): void {
    const height = frame.current?.clientHeight ?? 0;
    const zoom = Math.max(
      smallest,
      Math.min(1, (width - 2 * MARGIN) / drawing.width, (height - 2 * MARGIN) / drawing.height),
    );
    const x = Math.max(MARGIN, (width - drawing.width * zoom) / 2);
    reveal(selected ?? nodes[0]?.position, { x, y: (height - drawing.height * zoom) / 2, zoom });
  }

  const adjust = useEffectEvent(() => (hasMoved.current ? reveal(selected) : fit(SMALLEST_READABLE)));
  useEffect(() => {
    if (width > 0) adjust();
  }, [width, drawing, selected]);

  const byHand = (move: () => unknown) => () => {
    hasMoved.current = true;
    move();
  };
  return (
    <div
      ref={frame}
      className="canvas"
      onFocus={({ target }) => {
        const id = target.closest<HTMLElement>('.react-flow__node')?.dataset.id;
        if (id && target.matches(':focus-visible')) reveal(drawing.cards.find((card) => card.id === id));
      }}
    >
      <AppearanceContext value={appearances}>
        <ReactFlow
          nodes={nodes}
          edges={edges}
          nodeTypes={NODE_TYPES}
          edgeTypes={EDGE_TYPES}
          minZoom={0.05}
          maxZoom={1.5}
          panOnScroll
          zoomOnDoubleClick={false}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          disableKeyboardA11y
          deleteKeyCode={null}
          selectionKeyCode={null}
          panActivationKeyCode={null}
          onInit={() => fit(SMALLEST_READABLE)}
          onMove={(event) => (hasMoved.current ||= event !== null)}
        />
      </AppearanceContext>
      <div className="zoom">
        <IconButton icon={Plus} label="Zoom in" onClick={byHand(flow.zoomIn)} />
        <IconButton icon={Minus} label="Zoom out" onClick={byHand(flow.zoomOut)} />
        <IconButton icon={Maximize} label="Show the whole graph" onClick={byHand(() => fit(0.05))} />
      </div>
    </div>
  );
}

export default function Canvas(props: Props) {
  return (
    <ReactFlowProvider>
      <Flow {...props} />
    </ReactFlowProvider>
  );
}
