import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Activity, Play, SearchX } from 'lucide-react';
import { useState } from 'react';
import { Link, useLocation, useNavigate, useParams } from 'react-router';
import type { EntityKind, VersionedId } from '@/api/ids';
import * as queries from '@/api/queries';
import { ExecutionList } from '@/executions/ExecutionList';
import { LaunchDialog } from '@/launch/LaunchDialog';
import { useAddress, useNamed } from '@/lib/hooks';
import { entityLink, scopeLink, SECTIONS } from '@/lib/links';
import { Button } from '@/ui/buttons';
import { Select } from '@/ui/inputs';
import { KINDS } from '@/ui/kinds';
import { Chips, PageHeader } from '@/ui/layout';
import { Empty, Loaded } from '@/ui/states';
import { ShowMore, Table } from '@/ui/Table';
import { Tabs } from '@/ui/Tabs';
import { Time } from '@/ui/Time';
import { LaunchPlanOverview } from './LaunchPlanOverview';
import { TaskOverview } from './TaskOverview';
import { WorkflowOverview } from './WorkflowOverview';

const OVERVIEWS = { workflow: WorkflowOverview, task: TaskOverview, launch_plan: LaunchPlanOverview };

export function EntityPage({ kind }: { kind: EntityKind }) {
  const named = useNamed();
  const navigate = useNavigate();
  const { search } = useLocation();
  const { read, change } = useAddress();
  const [limit, setLimit] = useState(100);
  const [isLaunching, setLaunching] = useState(false);
  const versions = useQuery({ ...queries.versions(kind, named, limit), placeholderData: keepPreviousData });
  const all = versions.data ?? [];
  const id: VersionedId = { ...named, version: useParams().version ?? all[0]?.version ?? '' };
  const { label } = KINDS[kind];
  const Overview = OVERVIEWS[kind];
  const marks = (each: (typeof all)[number]) => [
    ...(each === all[0] ? ['latest'] : []),
    ...(each.isActive ? ['active'] : []),
  ];

  const actions = all.length > 0 && (
    <>
      <Select
        label="Version"
        value={id.version}
        options={all.map((each) => [each.version, [each.version, ...marks(each)].join(' · ')])}
        onChange={(version) => void navigate(entityLink(kind, { ...id, version }) + search)}
      />
      <Button tone="primary" icon={Play} onClick={() => setLaunching(true)}>
        Launch
      </Button>
    </>
  );
  const executions = (
    <ExecutionList scope={id} only={[`eq(${kind}.name,${id.name})`]}>
      <Empty icon={Activity} title="No executions yet">
        <p>{kind === 'task' ? 'Runs inside a workflow are listed with that workflow.' : 'Launch it to see it run.'}</p>
      </Empty>
    </ExecutionList>
  );
  const versionList = (
    <div className="scroll">
      <Table
        rows={all}
        keyOf={({ version }) => version}
        columns={[
          {
            title: 'Version',
            cell: (each) => (
              <>
                <Link className="row-link mono" to={entityLink(kind, { ...id, version: each.version })}>
                  {each.version}
                </Link>{' '}
                <Chips items={marks(each)} />
              </>
            ),
          },
          { title: 'Registered', width: 140, align: 'right', cell: ({ createdAt }) => <Time at={createdAt} /> },
        ]}
      />
      <ShowMore shown={all.length} limit={limit} onChange={setLimit} />
    </div>
  );
  return (
    <>
      <PageHeader
        title={id.name}
        parent={{ label: `${label}s`, to: scopeLink(id, SECTIONS[kind]) }}
        actions={actions}
      />
      <Loaded query={versions}>
        {() =>
          all.length === 0 ? (
            <Empty icon={SearchX} title="Not found">
              <p>
                No {label.toLowerCase()} has this name in {id.project}/{id.domain}.
              </p>
            </Empty>
          ) : (
            <Tabs
              label={label}
              chosen={read('view')}
              onChoose={(view) => change({ view })}
              tabs={[
                { key: '', label: 'Overview', content: <Overview key={id.version} id={id} /> },
                { key: 'executions', label: 'Executions', content: executions },
                { key: 'versions', label: 'Versions', content: versionList },
              ]}
            />
          )
        }
      </Loaded>
      {isLaunching && <LaunchDialog kind={kind} id={id} onClose={() => setLaunching(false)} />}
    </>
  );
}
