import { keepPreviousData, useQuery, useQueryClient } from '@tanstack/react-query';
import { SearchX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import type { Scope } from '@/api/ids';
import * as queries from '@/api/queries';
import type { Execution } from '@/gen/flyteidl/admin/execution_pb';
import { millis, span } from '@/lib/format';
import { useAddress, useNow } from '@/lib/hooks';
import { executionLink } from '@/lib/links';
import { executionStatus, isOver } from '@/lib/status';
import { Button } from '@/ui/buttons';
import { SearchBox, Select } from '@/ui/inputs';
import { DottedName } from '@/ui/names';
import { Empty, Loaded } from '@/ui/states';
import { StatusLabel } from '@/ui/status';
import { type Column, ShowMore, Table } from '@/ui/Table';
import { Time } from '@/ui/Time';
import { AGES, alternatives, type Filters, newestFirst, ORIGINS, PHASES } from './filters';
import { originOf } from './origin';

function Duration({ execution: { closure } }: { execution: Execution }) {
  const hasEnded = isOver(executionStatus(closure?.phase));
  const now = useNow(!hasEnded && 1000);
  if (hasEnded && closure?.duration) return span(millis(closure.duration));
  if (hasEnded || !closure?.startedAt) return <span className="faint">–</span>;
  return span(Math.ceil((now - millis(closure.startedAt)) / 1000) * 1000);
}

const COLUMNS: Column<Execution>[] = [
  { title: 'Phase', width: 140, cell: ({ closure }) => <StatusLabel status={executionStatus(closure?.phase)} /> },
  { title: 'Workflow or task', cell: ({ spec }) => <DottedName name={spec?.launchPlan?.name ?? ''} /> },
  {
    title: 'Execution',
    width: 230,
    cell: ({ id }) =>
      id && (
        <Link className="row-link mono" to={executionLink(id)}>
          {id.name}
        </Link>
      ),
  },
  { title: 'Origin', width: 170, cell: (execution) => <span className="muted">{originOf(execution)}</span> },
  { title: 'Created', width: 100, align: 'right', cell: ({ closure }) => <Time at={closure?.createdAt} /> },
  { title: 'Duration', width: 110, align: 'right', cell: (execution) => <Duration execution={execution} /> },
];

interface Props {
  scope: Scope;
  /** Filter terms that always apply to this list. */
  only?: string[];
  /** What to show if there are no executions, with no filter set. */
  children: ReactNode;
}

export function ExecutionList({ scope, only = [], children }: Props) {
  const { read, change } = useAddress();
  const filters: Filters = { search: read('search'), phase: read('phase'), origin: read('origin'), age: read('age') };
  const [limit, setLimit] = useState(50);
  const client = useQueryClient();
  const list = useQuery({
    queryKey: ['executions', scope, only, filters, limit],
    queryFn: async () => {
      const ask = (terms: string[]) =>
        client.query({ ...queries.executions(scope, [...only, ...terms], limit), gcTime: 0 });
      const pages = await Promise.all(alternatives(filters, Date.now()).map(ask));
      return newestFirst(pages.map((page) => page.executions)).slice(0, limit);
    },
    placeholderData: keepPreviousData,
    // A longer list is read less often.
    refetchInterval: Math.max(2000, 10 * limit),
  });
  const choice = (key: keyof Filters, label: string, choices: Record<string, { label: string }>) => (
    <Select
      label={label}
      value={filters[key]}
      options={Object.entries(choices).map(([value, each]) => [value, each.label])}
      onChange={(value) => change({ [key]: value })}
    />
  );
  const noMatch = (
    <Empty icon={SearchX} title="No execution matches">
      <p>Search finds a part of a name, letter for letter, or a label given as key=value.</p>
      <Button onClick={() => change({ search: '', phase: '', origin: '', age: '' })}>Clear the filters</Button>
    </Empty>
  );
  return (
    <>
      <div className="toolbar">
        <SearchBox
          label="Search by name or label=value"
          value={filters.search}
          onChange={(search) => change({ search })}
        />
        {choice('phase', 'Phase', PHASES)}
        {choice('origin', 'Origin', ORIGINS)}
        {choice('age', 'Created', AGES)}
      </div>
      <div className="scroll">
        <Loaded query={list}>
          {(rows) => (
            <>
              <Table columns={COLUMNS} rows={rows} keyOf={({ id }) => id?.name ?? ''}>
                {Object.values(filters).some(Boolean) ? noMatch : children}
              </Table>
              <ShowMore shown={rows.length} limit={limit} onChange={setLimit} />
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}
