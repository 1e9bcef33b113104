import { useQuery } from '@tanstack/react-query';
import { Rocket } from 'lucide-react';
import { useState } from 'react';
import { relaunch } from '@/api/actions';
import { type EntityKind, keyOf, launchedKind, type NamedId, type VersionedId } from '@/api/ids';
import * as queries from '@/api/queries';
import type { Execution } from '@/gen/flyteidl/admin/execution_pb';
import { shortName } from '@/lib/format';
import { Dialog, DialogForm } from '@/ui/Dialog';
import { SelectField } from '@/ui/inputs';
import { Empty, Loaded } from '@/ui/states';
import { type EarlierExecution, LaunchForm } from './LaunchForm';
import { ofLaunchPlan, ofTask } from './request';
import { useStart } from './useStart';

interface Props {
  id: VersionedId;
  onClose: () => void;
}

/** A workflow is launched through one of its launch plans, by default the one of its own name. */
function WorkflowForm({ id, onClose }: Props) {
  const [chosen, choose] = useState(keyOf(id));
  return (
    <Loaded query={useQuery(queries.launchPlansOf(id))}>
      {({ launchPlans }) => {
        const options = launchPlans.flatMap((plan) => (plan.id ? [{ plan, key: keyOf(plan.id), id: plan.id }] : []));
        const current = options.find(({ key }) => key === chosen) ?? options[0];
        if (!current) return <Empty icon={Rocket} title="This version has no launch plan" />;
        return (
          <LaunchForm key={current.key} scope={id} launchable={ofLaunchPlan(current.plan)} onClose={onClose}>
            {options.length > 1 && (
              <SelectField
                label="Launch plan"
                value={current.key}
                options={options.map(({ key, id: plan }) => [
                  key,
                  plan.version === id.version ? plan.name : `${plan.name} · ${plan.version}`,
                ])}
                onChange={choose}
              />
            )}
          </LaunchForm>
        );
      }}
    </Loaded>
  );
}

function VersionForm({
  kind,
  id,
  earlier,
  onClose,
}: Props & { kind: 'task' | 'launch_plan'; earlier?: EarlierExecution }) {
  const [version, setVersion] = useState(id.version);
  const versions = useQuery(queries.versions(kind, id, 100)).data ?? [];
  const task = useQuery({ ...queries.task({ ...id, version }), select: ofTask, enabled: kind === 'task' });
  const plan = useQuery({ ...queries.launchPlan({ ...id, version }), select: ofLaunchPlan, enabled: kind !== 'task' });
  return (
    <Loaded query={kind === 'task' ? task : plan}>
      {(launchable) => (
        <LaunchForm key={version} scope={earlier?.execution.id ?? id} {...{ launchable, earlier, onClose }}>
          {earlier && versions.length > 1 && (
            <SelectField
              label="Version"
              value={version}
              options={versions.map((each, i) => [each.version, i === 0 ? `${each.version} · latest` : each.version])}
              onChange={setVersion}
            />
          )}
        </LaunchForm>
      )}
    </Loaded>
  );
}

export function LaunchDialog({ kind, id, onClose }: Props & { kind: EntityKind }) {
  return (
    <Dialog title={`Launch ${shortName(id.name)}`} onClose={onClose}>
      {kind === 'workflow' ? <WorkflowForm {...{ id, onClose }} /> : <VersionForm {...{ kind, id, onClose }} />}
    </Dialog>
  );
}

function UnchangedForm({ id, onClose }: { id: NamedId; onClose: () => void }) {
  const start = useStart(() => relaunch(id, '', false), onClose);
  return (
    <DialogForm submit="Relaunch" state={start} onSubmit={() => start.mutate({})} onCancel={onClose}>
      <p>Its inputs are too large to edit here, so the new execution gets the same.</p>
    </DialogForm>
  );
}

/** The form, filled in as an execution was launched. */
export function RelaunchDialog({ id, execution, onClose }: { id: NamedId; execution: Execution; onClose: () => void }) {
  const data = useQuery(queries.executionData(id, execution.closure?.createdAt?.nanos));
  const launched = execution.spec?.launchPlan;
  return (
    <Dialog title={`Relaunch ${shortName(launched?.name ?? id.name)}`} onClose={onClose}>
      <Loaded query={data}>
        {({ fullInputs, inputs }) =>
          inputs?.url ? (
            <UnchangedForm {...{ id, onClose }} />
          ) : (
            launched && (
              <VersionForm
                kind={launchedKind(launched)}
                id={launched}
                earlier={{ execution, inputs: fullInputs?.literals ?? {} }}
                onClose={onClose}
              />
            )
          )
        }
      </Loaded>
    </Dialog>
  );
}
