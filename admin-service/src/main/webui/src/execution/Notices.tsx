import { useQuery } from '@tanstack/react-query';
import { CircleSlash, CircleX, CloudOff, Hand, Hourglass } from 'lucide-react';
import * as queries from '@/api/queries';
import type { ExecutionError } from '@/gen/flyteidl/core/execution_pb';
import { useAddress } from '@/lib/hooks';
import { Button } from '@/ui/buttons';
import { Notice, Outdated } from '@/ui/states';
import { useStep, useViewing } from './context';
import { gist } from './story/errors';
import { firstFailure, labelOf } from './story/describe';
import type { Run } from './story/story';

const MOST_GATES = 3;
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
  const culprit = firstFailure(useViewing().story);
  return (
    <Notice
      tone="failed"
      icon={CircleX}
      actions={culprit && <ShowRun run={culprit}>{(label) => `Show ${label}`}</ShowRun>}
    >
      <details>
        <summary className="truncate">{gist(error.message) || error.code}</summary>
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

/** A stall is in no transition, so it has to be asked for. */
function Stalls() {
  const { id } = useViewing();
  const { data } = useQuery({ ...queries.explanation(id), refetchInterval: STALL_POLL_MILLIS });
  return data?.stalls.map(({ service, cause }) => (
    <Notice key={service + cause} tone="waiting" icon={Hourglass}>
      Stalled in {service}: {cause}
    </Notice>
  ));
}

/** What the reader should know, or do, before anything else. */
export function Notices() {
  const { story, link, execution } = useViewing();
  const result = execution.closure?.outputResult;
  const error = result?.case === 'error' ? result.value : story.error;
  const abort = result?.case === 'abortMetadata' ? result.value : undefined;
  const gates = story.signals.size > 0 ? story.gates.filter((gate) => gate.status === 'running') : [];
  return (
    <div className="notices">
      {link.state === 'reconnecting' && (
        <Notice tone="waiting" icon={CloudOff}>
          The connection was lost. Trying again…
        </Notice>
      )}
      {link.error && <Outdated error={link.error} />}
      {story.status === 'queued' && story.reason && (
        <Notice tone="queued" icon={Hourglass}>
          {story.reason}
        </Notice>
      )}
      {story.sequence > 0 && story.status !== 'queued' && story.endedAt === undefined && <Stalls />}
      {abort ? (
        <Notice tone="queued" icon={CircleSlash}>
          Terminated{abort.principal && ` by ${abort.principal}`}
          {abort.cause && `: ${abort.cause}`}
        </Notice>
      ) : (
        error && <Failed error={error} />
      )}
      {gates.slice(0, MOST_GATES).map((gate) => (
        <OpenGate key={gate.key} run={gate} />
      ))}
    </div>
  );
}
