import type { Cluster } from '@/gen/turboprop/v1/api_pb';
import type { WarmPool } from '@/gen/turboprop/v1/clusters_pb';
import { count } from '@/lib/format';
import { Section } from '@/ui/layout';
import { type Column, Table } from '@/ui/Table';

interface Row {
  cluster: string;
  pool: WarmPool;
}

function hitRate({ hits, misses }: WarmPool) {
  const served = Number(hits + misses);
  return served > 0 && `${Math.floor((100 * Number(hits)) / served)}%`;
}

const COLUMNS: Column<Row>[] = [
  { title: 'Pool', width: 110, cell: ({ pool }) => <code>{pool.id}</code> },
  { title: 'Cluster', width: 130, cell: ({ cluster }) => cluster },
  { title: 'Project and domain', width: 230, cell: ({ pool }) => `${pool.project} / ${pool.domain}` },
  {
    title: 'Image',
    wraps: true,
    cell: ({ pool }) => (
      <>
        {pool.image}
        {pool.problem && <p className="field-error">Tasks get pods of their own, because {pool.problem}</p>}
      </>
    ),
  },
  { title: 'Busy', width: 70, align: 'right', cell: ({ pool }) => count(pool.busy) },
  { title: 'Idle', width: 70, align: 'right', cell: ({ pool }) => count(pool.idle) },
  { title: 'Starting', width: 90, align: 'right', cell: ({ pool }) => count(pool.starting) },
  { title: 'Waiting tasks', width: 120, align: 'right', cell: ({ pool }) => count(pool.waiting) },
  { title: 'Hit rate', width: 90, align: 'right', cell: ({ pool }) => hitRate(pool) },
];

export function WarmPools({ clusters }: { clusters: Cluster[] }) {
  const rows = clusters.flatMap(({ id, warmPools }) => warmPools.map((pool) => ({ cluster: id, pool })));
  if (rows.length === 0) return null;
  return (
    <div className="sections is-wide">
      <Section title="Warm pods">
        <Table columns={COLUMNS} rows={rows} keyOf={({ cluster, pool }) => `${cluster} ${pool.id}`} />
      </Section>
    </div>
  );
}
