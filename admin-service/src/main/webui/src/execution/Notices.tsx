import { useQuery } from '@tanstack/react-query';
import { CircleSlash, CircleX, CloudOff, Hand, Hourglass } from 'lucide-react';
import * as queries from '@/api/queries';
import type { ExecutionError } from '@/gen/flyteidl/core/execution_pb';
import { useAddress } from '@/lib/hooks';
import { Button } from '@/ui/buttons';
import { Notice, Outdated } from '@/ui/states';
import { useStep, useExecutionView } from './context';
import { errorSummary } from './model/errors';
import { firstFailure, labelOf } from './model/describe';
import type { Run } from './model/model';

const MAX_GATES = 3;
const STALL_POLL_MILLIS = 10_000;

function ShowRun({ run, children }: { run: Run; children: (label: string) => string }) {
  const { change } = useAddress();
  const label = labelOf(run, useStep(run));
  return (
    <Button onClick={() => change({ node: run.key, tab: '', stack: '' })}>
      <span className="truncate">{children(label)}</span>
    </Button>
  );
}

function Failed({ error }: { error: ExecutionError }) {
  const culprit = firstFailure(useExecutionView().model);
  return (
    <Notice
      tone="failed"
      icon={CircleX}
      actions={culprit && <ShowRun run={culprit}>{(label) => `Show ${label}`}</ShowRun>}
    >
      <details>
        <summary className="truncate">{errorSummary(error.message) || error.code}</summary>
        <pre>{error.message}</pre>
      </details>
    </Notice>
  );
}

function OpenGate({ run }: { run: Run }) {
  const step = useStep(run);
  if (step?.kind !== 'gate') return null;
  return (
    <Notice tone="waiting" icon={Hand} actions={<ShowRun run={run}>{() => 'Answer'}</ShowRun>}>
      <strong>{step.label}</strong> is waiting for an answer.
    </Notice>
  );
}

/** No transition reports a stall, so this polls for it. */
function Stalls() {
  const { id } = useExecutionView();
  const { data } = useQuery({ ...queries.explanation(id), refetchInterval: STALL_POLL_MILLIS });
  return data?.stalls.map(({ service, cause }) => (
    <Notice key={service + cause} tone="waiting" icon={Hourglass}>
      Stalled in {service}: {cause}
    </Notice>
  ));
}

/** The notices at the top of the page, such as an error or a gate that waits. */
export function Notices() {
  const { model, link, execution } = useExecutionView();
  const result = execution.closure?.outputResult;
  const error = result?.case === 'error' ? result.value : model.error;
  const abort = result?.case === 'abortMetadata' ? result.value : undefined;
  const gates = model.signals.size > 0 ? model.gates.filter((gate) => gate.status === 'running') : [];
  return (
    <div className="notices">
      {link.state === 'reconnecting' && (
        <Notice tone="waiting" icon={CloudOff}>
          The connection was lost. Trying again…
        </Notice>
      )}
      {link.error && <Outdated error={link.error} />}
      {model.status === 'queued' && model.reason && (
        <Notice tone="queued" icon={Hourglass}>
          {model.reason}
        </Notice>
      )}
      {model.sequence > 0 && model.status !== 'queued' && model.endedAt === undefined && <Stalls />}
      {abort ? (
        <Notice tone="queued" icon={CircleSlash}>
          Terminated{abort.principal && ` by ${abort.principal}`}
          {abort.cause && `: ${abort.cause}`}
        </Notice>
      ) : (
        error && <Failed error={error} />
      )}
      {gates.slice(0, MAX_GATES).map((gate) => (
        <OpenGate key={gate.key} run={gate} />
      ))}
    </div>
  );
}
