import { useNavigate } from 'react-router';
import { NodeChanged_Kind as Kind } from '@/gen/turboprop/v1/transitions_pb';
import { shortName, span } from '@/lib/format';
import { useAddress } from '@/lib/hooks';
import { executionLink } from '@/lib/links';
import { isOver, tally } from '@/lib/status';
import { Failure, Loading } from '@/ui/states';
import { useGraphDef, useStep, useExecutionView } from '../context';
import { type GraphDef, findRun, type Step } from '../model/graphDef';
import { canOpen, isCached, kindOf, labelOf, ownerOf, runningTime, statusOf } from '../model/describe';
import { childrenOf, lineage, type Run } from '../model/model';
import { GraphView, Trail } from './GraphView';
import type { Crumb, Appearance } from './appearance';
import { Tiles } from './Tiles';

const Label = ({ run }: { run: Run }) => labelOf(run, useStep(run));

function Elements({ map, trail }: { map: Run; trail: Crumb[] }) {
  const { model, selected, select } = useExecutionView();
  const tiles = childrenOf(model, map.key)
    .toSorted((a, b) => (a.element ?? 0) - (b.element ?? 0))
    .map((run) => ({
      label: run.specId,
      status: run.status,
      isSelected: run === selected,
      select: () => select(run.key),
    }));
  return <Tiles label="Elements" tiles={tiles} trail={<Trail crumbs={trail} />} />;
}

export function ExecutionGraph() {
  const { execution, model, link, now, selected, select, open } = useExecutionView();
  const { read, change } = useAddress();
  const navigate = useNavigate();
  // Show the graph that contains the selected run, whichever view it was selected in.
  const key = selected ? ownerOf(model, selected) : read('in');
  const owner = model.runs.get(key);
  const { graphDef, error } = useGraphDef(key);
  const trail: Crumb[] = [
    { label: shortName(execution.closure?.workflowId?.name ?? ''), go: () => open('') },
    ...lineage(model, key)
      .filter((run) => run.kind !== Kind.BRANCH)
      .map((run) => ({ label: <Label run={run} />, go: () => open(run.key) })),
  ];

  function appearanceOf(graph: GraphDef, step: Step): Appearance {
    const run = findRun(model, key, graph, step);
    if (!run) {
      const branch = step.arm && graph.steps.get(step.arm.branch);
      const decider = branch && findRun(model, key, graph, branch);
      const isPassedOver =
        branch &&
        (decider
          ? isOver(decider.status) || childrenOf(model, decider.key).length > 0
          : appearanceOf(graph, branch).status === 'skipped');
      return { status: statusOf(run, step, isPassedOver === true || isOver((owner ?? model).status)) };
    }
    const { child } = run;
    const time = runningTime(run, now);
    const hasInside = canOpen(run, model);
    return {
      status: statusOf(run, step),
      kind: kindOf(run, step),
      note: isCached(run) ? 'Cached' : time === undefined ? undefined : span(time),
      progress:
        hasInside && run.kind !== Kind.SUB_WORKFLOW
          ? tally([...(model.contents.get(run.key)?.current.values() ?? [])].map((each) => each.status))
          : undefined,
      isSelected: run === selected,
      select: () => select(run.key),
      open: hasInside ? () => open(run.key) : child && (() => void navigate(executionLink(child))),
    };
  }

  if (owner?.kind === Kind.MAP) return <Elements key={key} map={owner} trail={trail} />;
  if (error) return <Failure error={error} />;
  if (key && !owner && link.state === 'ended')
    return <Failure error={new Error(`There is no node ${key}.`)} retry={() => open('')} />;
  if (!graphDef || (key && !owner)) return <Loading />;
  return (
    <GraphView
      key={key}
      graphDef={graphDef}
      trail={trail}
      stack={read('stack')}
      onStack={(stack) => change({ stack, in: key, node: '' }, { replace: false })}
      appearanceOf={(step) => appearanceOf(graphDef, step)}
    />
  );
}
