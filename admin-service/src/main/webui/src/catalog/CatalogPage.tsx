import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { SearchX } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import type { EntityKind, NamedId } from '@/api/ids';
import * as queries from '@/api/queries';
import { useAddress, useNamed } from '@/lib/hooks';
import { entityLink } from '@/lib/links';
import { SearchBox } from '@/ui/inputs';
import { KINDS } from '@/ui/kinds';
import { PageHeader } from '@/ui/layout';
import { DottedName } from '@/ui/names';
import { Empty, Loaded } from '@/ui/states';
import { type Column, ShowMore, Table } from '@/ui/Table';
import { RecentRuns } from './RecentRuns';
import { scheduleText } from './schedule';
import './catalog.css';

function ActiveSchedule({ id }: { id: NamedId }) {
  const active = useQuery(queries.schedules(id)).data?.schedules.find((each) => each.launchPlan?.name === id.name);
  return active && scheduleText(active.schedule);
}

export function CatalogPage({ kind }: { kind: EntityKind }) {
  const scope = useNamed();
  const { read, change } = useAddress();
  const search = read('search');
  const [limit, setLimit] = useState(25);
  const names = useQuery({ ...queries.names(kind, scope, search.trim(), limit), placeholderData: keepPreviousData });
  const title = `${KINDS[kind].label}s`;
  const things = title.toLowerCase();
  const columns: Column<NamedId>[] = [
    {
      title: 'Name',
      cell: (id) => (
        <Link className="row-link" to={entityLink(kind, id)} aria-label={id.name}>
          <DottedName name={id.name} />
        </Link>
      ),
    },
    ...(kind === 'launch_plan'
      ? [{ title: 'Active schedule', width: 260, cell: (id: NamedId) => <ActiveSchedule id={id} /> }]
      : []),
    { title: 'Recent executions', width: 240, cell: (id) => <RecentRuns kind={kind} id={id} /> },
  ];
  const none = search ? (
    <Empty icon={SearchX} title={`No ${things} match`}>
      <p>Search finds a part of a name, letter for letter.</p>
    </Empty>
  ) : (
    <Empty icon={KINDS[kind].icon} title={`No ${things} yet`}>
      <p>Register your code, and its {things} appear here.</p>
      <code>
        pyflyte register -p {scope.project} -d {scope.domain} FOLDER
      </code>
    </Empty>
  );
  return (
    <>
      <PageHeader title={title} />
      <div className="toolbar">
        <SearchBox label={`Search ${things}`} value={search} onChange={(text) => change({ search: text })} />
      </div>
      <div className="scroll">
        <Loaded query={names}>
          {({ entities }) => (
            <>
              <Table columns={columns} rows={entities.flatMap(({ id }) => id ?? [])} keyOf={(id) => id.name}>
                {none}
              </Table>
              <ShowMore shown={entities.length} limit={limit} onChange={setLimit} />
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}
