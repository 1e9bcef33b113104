import {
  Circle,
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CirclePause,
  CircleSlash,
  CircleX,
  ClockAlert,
  History,
  LoaderCircle,
  type LucideIcon,
} from 'lucide-react';
import { count } from '@/lib/format';
import { type Status, STATUSES, type Tally } from '@/lib/status';

const ICONS: Record<Status, LucideIcon> = {
  pending: Circle,
  queued: CircleDashed,
  waiting: CirclePause,
  running: LoaderCircle,
  failing: LoaderCircle,
  aborting: LoaderCircle,
  succeeded: CircleCheck,
  recovered: History,
  failed: CircleX,
  timedOut: ClockAlert,
  aborted: CircleSlash,
  skipped: CircleMinus,
};

export function StatusIcon({ status }: { status: Status }) {
  const Icon = ICONS[status];
  const motion = Icon === LoaderCircle ? ' is-spinning' : '';
  return <Icon className={`status-icon${motion}`} data-status={status} />;
}

export function StatusLabel({
  status,
  label = STATUSES[status].label,
  pill = false,
}: {
  status: Status;
  label?: string;
  pill?: boolean;
}) {
  return (
    <span className={pill ? 'status is-pill' : 'status'} data-status={status}>
      <StatusIcon status={status} />
      {label}
    </span>
  );
}

const tallyText = (tally: Tally): string =>
  tally.map(([status, n]) => `${count(n)} ${STATUSES[status].label.toLowerCase()}`).join(', ');

export function Progress({ tally }: { tally: Tally }) {
  return (
    <span className="progress" role="img" aria-label={tallyText(tally)} title={tallyText(tally)}>
      {tally
        .toSorted(([a], [b]) => +STATUSES[b].isOver - +STATUSES[a].isOver)
        .map(([status, n]) => (
          <i key={status} data-status={status} style={{ flexGrow: n }} />
        ))}
    </span>
  );
}

/** How much of a limit is used. A limit of 0 means no limit. */
export function Usage({ used, limit }: { used: number; limit: number }) {
  if (limit === 0) return count(used);
  return (
    <span className="usage">
      <span className="progress">
        <i data-status="running" style={{ width: `${Math.min(100, (100 * used) / limit)}%`, minWidth: 0 }} />
      </span>
      {count(used)} of {count(limit)}
    </span>
  );
}
