import { useQuery } from '@tanstack/react-query';
import { updateCluster } from '@/api/actions';
import * as queries from '@/api/queries';
import { type Cluster, Cluster_State as State } from '@/gen/turboprop/v1/api_pb';
import { count, plural, sentenceCase } from '@/lib/format';
import type { Status } from '@/lib/status';
import { ConfirmButton } from '@/ui/Dialog';
import { Chips, PageHeader } from '@/ui/layout';
import { Loaded } from '@/ui/states';
import { StatusLabel, Usage } from '@/ui/status';
import { type Column, Table } from '@/ui/Table';
import { Time } from '@/ui/Time';
import { WarmPools } from './WarmPools';

const LOOKS: Partial<Record<State, Status>> = {
  [State.HEALTHY]: 'succeeded',
  [State.DOWN]: 'failed',
  [State.DRAINING]: 'waiting',
  [State.ABANDONED]: 'aborted',
};

function Controls({ cluster: { id, state } }: { cluster: Cluster }) {
  return (
    <span className="actions">
      {(state === State.HEALTHY || state === State.DOWN) && (
        <ConfirmButton verb="Drain" object={id} act={() => updateCluster(id, 'DRAIN')}>
          <p>It takes no new executions, apart from the children of its own. Those that run on it carry on.</p>
        </ConfirmButton>
      )}
      {(state === State.DRAINING || state === State.ABANDONED) && (
        <ConfirmButton verb="Resume" object={id} act={() => updateCluster(id, 'RESUME')}>
          <p>It takes new executions again.</p>
        </ConfirmButton>
      )}
      {(state === State.DRAINING || state === State.DOWN) && (
        <ConfirmButton verb="Abandon" object={id} tone="danger" act={() => updateCluster(id, 'ABANDON')}>
          <p>
            Every execution on it fails, and can then be recovered on another cluster. Do this when the cluster is lost.
          </p>
        </ConfirmButton>
      )}
    </span>
  );
}

const COLUMNS: Column<Cluster>[] = [
  {
    title: 'State',
    width: 140,
    cell: ({ state }) => <StatusLabel status={LOOKS[state] ?? 'skipped'} label={sentenceCase(State[state])} />,
  },
  {
    title: 'Cluster',
    wraps: true,
    cell: ({ id, labels, pools }) => (
      <>
        <strong>{id}</strong> <Chips items={[...labels, ...pools.map((pool) => `pool ${pool}`)]} />
      </>
    ),
  },
  {
    title: 'Executions',
    width: 150,
    cell: (cluster) => <Usage used={Number(cluster.runningExecutions)} limit={Number(cluster.executionLimit)} />,
  },
  {
    title: 'Task slots',
    width: 210,
    cell: ({ slots }) =>
      slots && (
        <>
          <Usage used={slots.used} limit={slots.total} />
          {slots.waiting > 0 && <span className="muted">, {count(slots.waiting)} waiting</span>}
        </>
      ),
  },
  {
    title: 'Instances',
    width: 180,
    cell: ({ propellers, gateways }) => `${plural(propellers, 'propeller')}, ${plural(gateways, 'gateway')}`,
  },
  { title: 'Heartbeat', width: 100, cell: ({ lastHeartbeat }) => <Time at={lastHeartbeat} /> },
  { title: 'Actions', width: 190, align: 'right', cell: (cluster) => <Controls cluster={cluster} /> },
];

export function ClustersPage() {
  const query = useQuery(queries.clusters());
  return (
    <>
      <PageHeader title="Clusters" />
      <div className="scroll">
        <Loaded query={query}>
          {({ clusters }) => (
            <>
              <Table columns={COLUMNS} rows={clusters} keyOf={({ id }) => id} />
              <WarmPools clusters={clusters} />
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}
