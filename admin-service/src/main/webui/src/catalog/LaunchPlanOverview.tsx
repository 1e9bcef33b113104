import { useQuery } from '@tanstack/react-query';
import { setLaunchPlanState } from '@/api/actions';
import type { VersionedId } from '@/api/ids';
import * as queries from '@/api/queries';
import { type LaunchPlan, LaunchPlanState } from '@/gen/flyteidl/admin/launch_plan_pb';
import { defaultOf } from '@/launch/request';
import { sortedEntries } from '@/lib/format';
import { ConfirmButton } from '@/ui/Dialog';
import { Chips, Facts, Section } from '@/ui/layout';
import { EntityLink } from '@/ui/names';
import { Loaded } from '@/ui/states';
import { StatusLabel } from '@/ui/status';
import { Time } from '@/ui/Time';
import { Values } from '@/values/Values';
import { scheduleText } from './schedule';
import { Variables } from './Signature';

function Overview({ id, plan: { spec, closure } }: { id: VersionedId; plan: LaunchPlan }) {
  const isActive = closure?.state === LaunchPlanState.ACTIVE;
  const schedule = spec?.entityMetadata?.schedule;
  const status = useQuery(queries.schedules(id)).data?.schedules.find(
    ({ launchPlan }) => launchPlan?.name === id.name && launchPlan.version === id.version,
  );
  const labels = sortedEntries(spec?.labels?.values ?? {}).map((pair) => pair.join('='));
  const parameters = Object.entries(closure?.expectedInputs?.parameters ?? {});
  const toggle = (
    <ConfirmButton
      verb={isActive ? 'Deactivate' : 'Activate'}
      object="this version"
      act={() => setLaunchPlanState(id, isActive ? 'INACTIVE' : 'ACTIVE')}
    >
      <p>
        {isActive
          ? 'Its schedule, if it has one, stops. Executions that have started carry on.'
          : 'Its schedule, if it has one, starts. Any other active version is deactivated.'}
      </p>
    </ConfirmButton>
  );
  return (
    <div className="split">
      <div className="sections">
        <Section title="Definition" actions={toggle}>
          <Facts
            facts={[
              [
                'State',
                <StatusLabel status={isActive ? 'succeeded' : 'skipped'} label={isActive ? 'Active' : 'Inactive'} />,
              ],
              ['Workflow', spec?.workflowId && <EntityLink kind="workflow" id={spec.workflowId} />],
              ['Schedule', scheduleText(schedule) || 'None'],
              ['Kickoff input', schedule?.kickoffTimeInputArg],
              ['Next tick', status && <Time at={status.nextTick} />],
              ['Last tick', status?.lastTick && <Time at={status.lastTick} />],
              ['Last error', status?.lastError],
              ['Labels', labels.length > 0 && <Chips items={labels} />],
              ['Max parallelism', spec?.maxParallelism],
              ['Executions at once', spec?.concurrencyPolicy?.max],
              ['Raw output prefix', spec?.rawOutputDataConfig?.outputLocationPrefix],
            ]}
          />
        </Section>
        <Values title="Fixed inputs" literals={spec?.fixedInputs?.literals} whenEmpty="None" />
      </div>
      <aside className="side is-narrow">
        <div className="sections">
          <Variables
            title="Inputs"
            variables={Object.fromEntries(parameters.map(([name, parameter]) => [name, parameter.var]))}
            defaults={Object.fromEntries(parameters.map(([name, parameter]) => [name, defaultOf(parameter)]))}
          />
          <Variables title="Outputs" variables={closure?.expectedOutputs?.variables} />
        </div>
      </aside>
    </div>
  );
}

export function LaunchPlanOverview({ id }: { id: VersionedId }) {
  return <Loaded query={useQuery(queries.launchPlan(id))}>{(plan) => <Overview id={id} plan={plan} />}</Loaded>;
}
