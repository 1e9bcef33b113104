import { useQuery } from '@tanstack/react-query';
import * as queries from '@/api/queries';
import { executionStatus, isOver } from '@/lib/status';
import { Loaded } from '@/ui/states';
import { Values } from '@/values/Values';
import { useExecutionView } from './context';

export function ExecutionData() {
  const { id, execution } = useExecutionView();
  const status = executionStatus(execution.closure?.phase);
  const data = useQuery(queries.executionData(id, [execution.closure?.createdAt?.nanos, isOver(status)]));
  return (
    <Loaded query={data}>
      {({ fullInputs, fullOutputs, inputs, outputs }) => (
        <div className="sections is-wide">
          <Values title="Inputs" literals={fullInputs?.literals} apart={inputs} whenEmpty="None" />
          <Values
            title="Outputs"
            literals={fullOutputs?.literals}
            apart={outputs}
            whenEmpty={isOver(status) ? 'None' : 'None yet'}
          />
        </div>
      )}
    </Loaded>
  );
}
