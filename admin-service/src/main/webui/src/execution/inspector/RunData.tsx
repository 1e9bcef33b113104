import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useMemo } from 'react';
import * as queries from '@/api/queries';
import type { NodeExecutionGetDataResponse } from '@/gen/flyteidl/admin/node_execution_pb';
import { isOver } from '@/lib/status';
import { Loaded } from '@/ui/states';
import { Values } from '@/values/Values';
import { useExecutionView } from '../context';
import type { Step } from '../model/graphDef';
import type { Run } from '../model/model';
import { shareOf } from './elementValues';

interface Props {
  run: Run;
  step: Step | undefined;
}

function Both({
  run,
  step,
  data,
  whenNoOutputs,
}: Props & { data: NodeExecutionGetDataResponse; whenNoOutputs: string }) {
  const { element } = run;
  const [inputs, outputs] = useMemo(() => {
    const [given = {}, made = {}] = [data.fullInputs?.literals, data.fullOutputs?.literals];
    const target = step?.node.target;
    const bound = target?.case === 'arrayNode' ? target.value.boundInputs : [];
    return element === undefined ? [given, made] : [shareOf(given, element, bound), shareOf(made, element)];
  }, [data, element, step]);
  return (
    <>
      <Values title="Inputs" literals={inputs} apart={data.inputs} whenEmpty="None" />
      <Values title="Outputs" literals={outputs} apart={data.outputs} whenEmpty={whenNoOutputs} />
    </>
  );
}

export function RunData({ run, step }: Props) {
  const { id, model } = useExecutionView();
  const node = model.runs.get(run.nodeId) ?? run;
  const query = useQuery({
    ...queries.nodeData(id, node.nodeId, [node.queuedAt, node.status]),
    placeholderData: keepPreviousData,
  });
  const isPartOfMap = node !== run && run.status === 'succeeded' && node.status !== 'succeeded';
  const whenNoOutputs = isPartOfMap
    ? 'They are shown once the whole map has succeeded.'
    : isOver(run.status)
      ? 'None'
      : 'None yet';
  return <Loaded query={query}>{(data) => <Both {...{ run, step, data, whenNoOutputs }} />}</Loaded>;
}
