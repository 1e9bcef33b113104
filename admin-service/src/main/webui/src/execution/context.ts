import { useQuery } from '@tanstack/react-query';
import { createContext, use, useEffect, useState } from 'react';
import { follow, type StreamStatus } from '@/api/follow';
import { withQuery } from '@/api/http';
import type { NamedId } from '@/api/ids';
import * as queries from '@/api/queries';
import type { Execution } from '@/gen/flyteidl/admin/execution_pb';
import { TransitionSchema } from '@/gen/turboprop/v1/transitions_pb';
import { type GraphDef, descend, type Step } from './model/graphDef';
import { apply, emptyModel, lineage, type Run, type ExecutionModel } from './model/model';

/** The data and actions that all parts of an execution's page share. */
export interface ExecutionView {
  id: NamedId;
  execution: Execution;
  /** A new object after each change, although it shares its runs with the previous one. */
  model: ExecutionModel;
  link: StreamStatus;
  now: number;
  selected: Run | undefined;
  /** Shows a run in the inspector, or closes the inspector. */
  select: (key: string) => void;
  /** Shows the graph or the elements inside a run. */
  open: (key: string) => void;
}

export const ExecutionViewContext = createContext<ExecutionView | undefined>(undefined);

export function useExecutionView(): ExecutionView {
  const view = use(ExecutionViewContext);
  if (!view) throw new Error('This belongs on the page of an execution.');
  return view;
}

export function useExecutionModel(id: NamedId): { model: ExecutionModel; link: StreamStatus } {
  const [state, setState] = useState<{ model: ExecutionModel; link: StreamStatus }>({
    model: emptyModel(),
    link: { state: 'connecting' },
  });
  const route = `/api/turboprop/v1/executions/${queries.named(id)}/transitions`;
  useEffect(() => {
    const model = emptyModel();
    return follow({
      schema: TransitionSchema,
      url: () => withQuery(route, { brief: true, from_sequence: model.sequence + 1 }),
      onBatch: (transitions) => transitions.forEach((transition) => apply(model, transition)),
      onChange: (link) => setState({ model: { ...model }, link }),
    });
  }, [route]);
  return state;
}

const NO_WORKFLOW = { project: '', domain: '', name: '', version: '' };

/** The graph inside a run, or the execution's own for an empty key. */
export function useGraphDef(owner: string): { graphDef?: GraphDef; error: Error | null } {
  const { id, execution, model } = useExecutionView();
  const runs = lineage(model, owner);
  const at = runs.findLastIndex((run) => run.graphUri !== '');
  const builder = runs[at];
  const registered = useQuery({ ...queries.workflow(execution.closure?.workflowId ?? NO_WORKFLOW), enabled: !builder });
  const built = useQuery({ ...queries.dynamicGraph(id, builder?.nodeId ?? '', builder?.graphUri), enabled: !!builder });
  const closure = builder ? built.data?.compiledWorkflow : registered.data?.closure?.compiledWorkflow;
  const below = runs.slice(at + 1).map((run) => run.specId);
  return { graphDef: descend(closure, below), error: (builder ? built : registered).error };
}

/** A run's definition, once it is loaded. An element has its map's definition. */
export function useStep(run: Run): Step | undefined {
  const { model } = useExecutionView();
  const node = model.runs.get(run.nodeId) ?? run;
  const { graphDef } = useGraphDef(node.parent);
  // An earlier attempt of a dynamic task may have built another graph.
  const isOutdated =
    model.runs.get(node.parent)?.graphUri && model.contents.get(node.parent)?.attempt !== node.parentAttempt;
  return isOutdated ? undefined : graphDef?.steps.get(node.specId);
}
