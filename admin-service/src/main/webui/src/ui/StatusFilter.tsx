import { count } from '@/lib/format';
import { type Status, STATUSES, type Tally } from '@/lib/status';
import { StatusIcon } from './status';

interface Props {
  tally: Tally;
  only: Status | undefined;
  onChange: (only: Status | undefined) => void;
}

/** A legend with counts, each of which is also a filter. */
export function StatusFilter({ tally, only, onChange }: Props) {
  // The chosen status stays listed when its count falls to 0, so that it can be switched off.
  const entries: Tally = only && !tally.some(([status]) => status === only) ? [...tally, [only, 0]] : tally;
  return (
    <div className="status-filter" role="group" aria-label="Show only">
      {entries.map(([status, n]) => (
        <button
          key={status}
          aria-pressed={status === only}
          onClick={() => onChange(status === only ? undefined : status)}
        >
          <StatusIcon status={status} />
          {count(n)} {STATUSES[status].label.toLowerCase()}
        </button>
      ))}
    </div>
  );
}
