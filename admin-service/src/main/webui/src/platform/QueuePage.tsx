import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Hourglass } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import * as queries from '@/api/queries';
import type { ListQueueResponse_Waiting as Waiting } from '@/gen/turboprop/v1/api_pb';
import { count, millis } from '@/lib/format';
import { executionLink } from '@/lib/links';
import { PageHeader } from '@/ui/layout';
import { DottedName } from '@/ui/names';
import { Empty, Loaded } from '@/ui/states';
import { type Column, ShowMore, Table } from '@/ui/Table';
import { Time } from '@/ui/Time';

const COLUMNS: Column<Waiting>[] = [
  {
    title: 'Execution',
    width: 220,
    cell: ({ id }) =>
      id && (
        <Link className="row-link mono" to={executionLink(id)}>
          {id.name}
        </Link>
      ),
  },
  { title: 'Workflow or task', cell: ({ launchPlan }) => <DottedName name={launchPlan?.name ?? ''} /> },
  {
    title: 'Project',
    width: 200,
    cell: ({ id }) => id && <span className="muted">{`${id.project}/${id.domain}`}</span>,
  },
  { title: 'Waits for', wraps: true, cell: ({ waitingFor }) => waitingFor },
  { title: 'Accepted', width: 100, align: 'right', cell: ({ acceptedAt }) => <Time at={acceptedAt} /> },
  {
    title: 'Due',
    width: 110,
    align: 'right',
    cell: ({ deadline }) => (
      <span className={deadline && millis(deadline) < Date.now() ? 'overdue' : undefined}>
        <Time at={deadline} />
      </span>
    ),
  },
];

export function QueuePage() {
  const [limit, setLimit] = useState(100);
  const queue = useQuery({ ...queries.queue(limit), placeholderData: keepPreviousData });
  const total = queue.data?.total ?? 0n;
  return (
    <>
      <PageHeader
        title="Queue"
        aside={total > 0n && <span className="muted">{count(total)} waiting, the first due at the top</span>}
      />
      <div className="scroll">
        <Loaded query={queue}>
          {({ executions }) => (
            <>
              <Table columns={COLUMNS} rows={executions} keyOf={({ id }) => (id ? executionLink(id) : '')}>
                <Empty icon={Hourglass} title="Nothing is waiting">
                  <p>An execution waits here while a limit is reached, or none of its clusters can take it.</p>
                </Empty>
              </Table>
              <ShowMore shown={executions.length} limit={limit} onChange={setLimit} />
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}
