import { useQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import type { NamedId } from '@/api/ids';
import * as queries from '@/api/queries';
import type { Execution } from '@/gen/flyteidl/admin/execution_pb';
import { useAddress, useNamed, useNow } from '@/lib/hooks';
import { scopeLink } from '@/lib/links';
import { executionStatus, isOver } from '@/lib/status';
import { PageHeader } from '@/ui/layout';
import { Loaded } from '@/ui/states';
import { Tabs } from '@/ui/Tabs';
import { useExecutionModel, ExecutionViewContext } from './context';
import { ExecutionData } from './ExecutionData';
import { Explanation } from './Explanation';
import { ExecutionGraph } from './graph/ExecutionGraph';
import { Header } from './Header';
import { Inspector } from './inspector/Inspector';
import { Notices } from './Notices';
import { ownerOf } from './model/describe';
import { Timeline } from './timeline/Timeline';
import './execution.css';

function View({ id, execution, refresh }: { id: NamedId; execution: Execution; refresh: () => unknown }) {
  const { model, link } = useExecutionModel(id);
  const { read, change } = useAddress();
  const recorded = executionStatus(execution.closure?.phase);
  const clock = useNow(!isOver(recorded) && 1000);
  // The fetched execution has what transitions lack, such as the cluster and who aborted it.
  const isBehind = model.sequence > 0 && !isOver(recorded) && model.status !== recorded;
  useEffect(() => {
    if (isBehind) refresh();
  }, [isBehind, model.status, refresh]);

  const selected = model.runs.get(read('node'));
  const view = {
    id,
    execution,
    model,
    link,
    selected,
    // The browser's clock may be behind the server's.
    now: model.endedAt ?? (isOver(recorded) ? model.latestAt : Math.max(model.latestAt, clock)),
    select: (node: string) => change({ node, ...(selected && !node && { in: ownerOf(model, selected) }) }),
    open: (key: string) => change({ view: '', in: key, stack: '', node: '' }, { replace: false }),
  };
  return (
    <ExecutionViewContext value={view}>
      <Header />
      <Notices />
      <div className="split has-border">
        <div className="stage">
          <Tabs
            label="Execution"
            chosen={read('view')}
            onChoose={(view) => change({ view })}
            tabs={[
              { key: '', label: 'Graph', content: <ExecutionGraph /> },
              { key: 'timeline', label: 'Timeline', content: <Timeline /> },
              { key: 'data', label: 'Inputs and outputs', content: <ExecutionData /> },
              { key: 'why', label: 'Placement', content: <Explanation /> },
            ]}
          />
        </div>
        {selected && <Inspector run={selected} />}
      </div>
    </ExecutionViewContext>
  );
}

export function ExecutionPage() {
  const id = useNamed();
  const query = useQuery({ ...queries.execution(id), gcTime: 0 });
  return (
    <>
      {!query.data && <PageHeader title={id.name} parent={{ label: 'Executions', to: scopeLink(id, 'executions') }} />}
      <Loaded query={query}>{(execution) => <View id={id} execution={execution} refresh={query.refetch} />}</Loaded>
    </>
  );
}
