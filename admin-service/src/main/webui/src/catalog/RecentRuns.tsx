import { useQuery } from '@tanstack/react-query';
import { Link } from 'react-router';
import type { EntityKind, NamedId } from '@/api/ids';
import * as queries from '@/api/queries';
import { executionLink } from '@/lib/links';
import { executionStatus, STATUSES } from '@/lib/status';
import { Time } from '@/ui/Time';

/** The outcomes of the latest executions, oldest first. */
export function RecentRuns({ kind, id }: { kind: EntityKind; id: NamedId }) {
  const runs = useQuery(queries.executions(id, [`eq(${kind}.name,${id.name})`], 10)).data?.executions;
  if (!runs) return null;
  if (runs.length === 0) return <span className="faint">{kind === 'task' ? 'None on its own' : 'None'}</span>;
  return (
    <span className="recent-runs">
      <span>
        {runs.toReversed().map(({ id: run, closure }) => {
          const status = executionStatus(closure?.phase);
          const label = `${STATUSES[status].label}: ${run?.name ?? ''}`;
          return (
            run && (
              <Link
                key={run.name}
                to={executionLink(run)}
                data-status={status}
                title={label}
                aria-label={label}
                tabIndex={-1}
              />
            )
          );
        })}
      </span>
      <Time at={runs[0]?.closure?.createdAt} />
    </span>
  );
}
