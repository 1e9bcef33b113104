import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { useNavigate } from 'react-router';
import type { VersionedId } from '@/api/ids';
import * as queries from '@/api/queries';
import { GraphView } from '@/execution/graph/GraphView';
import { descend } from '@/execution/model/graphDef';
import { entityLink } from '@/lib/links';
import { Section } from '@/ui/layout';
import { EntityLink } from '@/ui/names';
import { Loaded } from '@/ui/states';
import { Description, Variables } from './Signature';

export function WorkflowOverview({ id }: { id: VersionedId }) {
  const workflow = useQuery(queries.workflow(id));
  const plans = useQuery(queries.launchPlansOf(id)).data?.launchPlans.flatMap((plan) => plan.id ?? []) ?? [];
  const navigate = useNavigate();
  const [stack, setStack] = useState('');
  return (
    <Loaded query={workflow}>
      {({ closure }) => {
        const graphDef = descend(closure?.compiledWorkflow, []);
        const signature = graphDef?.workflow.template?.interface;
        return (
          <div className="split">
            <div className="stage">
              {graphDef && (
                <GraphView
                  graphDef={graphDef}
                  trail={[{ label: 'Graph', go: () => setStack('') }]}
                  stack={stack}
                  onStack={setStack}
                  appearanceOf={({ callee }) => ({
                    select: callee && (() => void navigate(entityLink(callee.kind, callee.id))),
                  })}
                />
              )}
            </div>
            <aside className="side is-narrow">
              <div className="sections">
                <Description kind="workflow" id={id} />
                <Variables title="Inputs" variables={signature?.inputs?.variables} />
                <Variables title="Outputs" variables={signature?.outputs?.variables} />
                {plans.length > 0 && (
                  <Section title="Launch plans">
                    <ul className="variables">
                      {plans.map((plan) => (
                        <li key={`${plan.name} ${plan.version}`}>
                          <EntityLink kind="launch_plan" id={plan} />
                        </li>
                      ))}
                    </ul>
                  </Section>
                )}
              </div>
            </aside>
          </div>
        );
      }}
    </Loaded>
  );
}
