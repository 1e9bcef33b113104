import { ChevronRight, Workflow } from 'lucide-react';
import { Fragment, lazy, Suspense, useMemo } from 'react';
import { count } from '@/lib/format';
import { Empty, Loading } from '@/ui/states';
import type { GraphDef, Step } from '../model/graphDef';
import { draw } from './layout';
import type { Crumb, Appearance } from './appearance';
import { Tiles } from './Tiles';
import './graph.css';

const Canvas = lazy(() => import('./Canvas'));

export function Trail({ crumbs }: { crumbs: Crumb[] }) {
  return (
    <nav className="trail" aria-label="Place in the graph">
      {crumbs.map(({ label, go }, i) => (
        <Fragment key={i}>
          {i > 0 && <ChevronRight />}
          <button className="truncate" aria-current={i === crumbs.length - 1 && 'location'} onClick={go}>
            {label}
          </button>
        </Fragment>
      ))}
    </nav>
  );
}

interface Props {
  graphDef: GraphDef;
  /** The breadcrumbs. The last one is this graph. */
  trail: Crumb[];
  /** The id of the stack whose steps are shown in place of the graph, if any. */
  stack: string;
  onStack: (id: string) => void;
  appearanceOf: (step: Step) => Appearance;
}

/** One graph: as a drawing, or as tiles if it is too large to draw. */
export function GraphView({ graphDef, trail, stack, onStack, appearanceOf }: Props) {
  const drawing = useMemo(() => draw(graphDef), [graphDef]);
  const cards = drawing?.cards ?? [];
  // A graph that is nothing but one stack has no shape to show.
  const [only] = cards.length === 1 ? cards : [];
  const opened = [only, cards.find(({ id }) => id === stack)].find((card) => card && card.steps.length > 1);

  if (!drawing || opened) {
    const steps = opened?.steps ?? [...graphDef.steps.values()];
    const label = `${opened ? `${opened.steps[0].label} × ` : ''}${count(steps.length)}${opened ? '' : ' nodes, too many to draw'}`;
    const tiles = steps.map((step) => ({ ...appearanceOf(step), label: step.id, title: step.label }));
    return <Tiles label="Nodes" tiles={tiles} trail={<Trail crumbs={[...trail, { label, go: () => undefined }]} />} />;
  }
  return (
    <div className="graph">
      {trail.length > 1 && <Trail crumbs={trail} />}
      {cards.length === 0 ? (
        <Empty icon={Workflow} title="This graph has no nodes" />
      ) : (
        <Suspense fallback={<Loading />}>
          <Canvas drawing={drawing} appearanceOf={appearanceOf} onStack={onStack} />
        </Suspense>
      )}
    </div>
  );
}
