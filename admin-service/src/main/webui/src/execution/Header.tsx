import { History, RotateCw, Square, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { useNavigate } from 'react-router';
import { deleteExecution, recover, terminate } from '@/api/actions';
import { launchedKind } from '@/api/ids';
import { originOf } from '@/executions/origin';
import { RelaunchDialog } from '@/launch/LaunchDialog';
import { millis, shortName, sortedEntries, span } from '@/lib/format';
import { executionLink, scopeLink } from '@/lib/links';
import { executionStatus, isOver, type Status, STATUSES } from '@/lib/status';
import { Button, CopyButton } from '@/ui/buttons';
import { ConfirmButton } from '@/ui/Dialog';
import { KINDS } from '@/ui/kinds';
import { Chips, Facts, PageHeader } from '@/ui/layout';
import { EntityLink, ExecutionLink } from '@/ui/names';
import { StatusLabel } from '@/ui/status';
import { Time } from '@/ui/Time';
import { useExecutionView } from './context';
import { runningTime } from './model/describe';

function Actions({ status }: { status: Status }) {
  const { id, execution } = useExecutionView();
  const navigate = useNavigate();
  const [isRelaunching, setRelaunching] = useState(false);
  return (
    <>
      {isOver(status) && status !== 'succeeded' && (
        <ConfirmButton
          verb="Recover"
          object={id.name}
          icon={History}
          act={() => recover(id)}
          onDone={(next) => void navigate(executionLink(next))}
        >
          <p>A new execution keeps the results of the nodes that succeeded here, and runs the rest.</p>
        </ConfirmButton>
      )}
      <Button icon={RotateCw} onClick={() => setRelaunching(true)}>
        Relaunch
      </Button>
      {isOver(status) ? (
        <ConfirmButton
          key="delete"
          verb="Delete"
          object={id.name}
          icon={Trash2}
          tone="danger"
          act={() => deleteExecution(id)}
          onDone={() => void navigate(scopeLink(id, 'executions'), { replace: true })}
        >
          <p>This removes the execution, its children and the data that nothing else uses. It cannot be undone.</p>
        </ConfirmButton>
      ) : (
        <ConfirmButton
          key="terminate"
          verb="Terminate"
          object={id.name}
          icon={Square}
          tone="danger"
          act={(fields) => terminate(id, (fields.get('cause') as string) || 'Terminated in the console')}
        >
          <p>Its running tasks and its children are stopped. You can recover it afterwards.</p>
          <label className="field">
            Reason
            <input name="cause" placeholder="Optional" autoComplete="off" />
          </label>
        </ConfirmButton>
      )}
      {isRelaunching && <RelaunchDialog id={id} execution={execution} onClose={() => setRelaunching(false)} />}
    </>
  );
}

export function Header() {
  const { id, execution, model, now } = useExecutionView();
  const { spec, closure } = execution;
  const recorded = executionStatus(closure?.phase);
  // While past transitions are still being read, the fetched execution is ahead of the model.
  const status = isOver(model.status) ? model.status : recorded;
  const launched = spec?.launchPlan;
  const isTask = launched && launchedKind(launched) === 'task';
  const definition = isTask ? launched : closure?.workflowId;
  const title = shortName(launched?.name ?? id.name);
  const duration = isOver(recorded) ? closure?.duration && millis(closure.duration) : runningTime(model, now);
  const { parentNodeExecution: parent, referenceExecution: source, systemMetadata } = spec?.metadata ?? {};
  const labels = sortedEntries(spec?.labels?.values ?? {}).map((pair) => pair.join('='));
  return (
    <>
      <PageHeader
        title={title}
        tabTitle={`${STATUSES[status].label} · ${title}`}
        parent={{ label: 'Executions', to: scopeLink(id, 'executions') }}
        aside={
          <>
            <StatusLabel status={status} pill />
            <span className="mono muted truncate">{id.name}</span>
            <CopyButton text={id.name} label="Copy the execution's name" />
          </>
        }
        actions={<Actions status={status} />}
      />
      <Facts
        inline
        facts={[
          [
            KINDS[isTask ? 'task' : 'workflow'].label,
            definition && <EntityLink kind={isTask ? 'task' : 'workflow'} id={definition} />,
          ],
          [
            'Launch plan',
            launched && launched.name !== definition?.name && <EntityLink kind="launch_plan" id={launched} />,
          ],
          ['Version', launched && <span className="mono">{launched.version}</span>],
          ['Created', <Time at={closure?.createdAt} />],
          ['Duration', duration !== undefined && span(duration)],
          ['Cluster', systemMetadata?.executionCluster],
          ['Origin', originOf(execution)],
          ['Parent', parent?.executionId && <ExecutionLink id={parent.executionId} node={parent.nodeId} />],
          ['Repeats', source?.name && <ExecutionLink id={source} />],
          ['Labels', labels.length > 0 && <Chips items={labels} />],
        ]}
      />
    </>
  );
}
