import { ChevronRight } from 'lucide-react';
import { count } from '@/lib/format';
import { isOver, STATUSES, tally } from '@/lib/status';
import { IconButton } from '@/ui/buttons';
import { KINDS } from '@/ui/kinds';
import { Progress, StatusIcon } from '@/ui/status';
import type { Card } from './layout';
import type { Appearance } from './appearance';

/** A stack, which is one card for several steps, shows the most urgent of their statuses. */
export function stackAppearance(appearances: Appearance[], open: () => void): Appearance {
  const progress = tally(appearances.flatMap((appearance) => appearance.status ?? []));
  const done = progress.reduce((sum, [status, n]) => sum + (isOver(status) ? n : 0), 0);
  const isSelected = appearances.some((appearance) => appearance.isSelected);
  const note = done > 0 && done < appearances.length ? `${count(done)} done` : undefined;
  return { status: progress[0]?.[0], progress, note, isSelected, select: open, open };
}

export function CardView({ card: { steps }, appearance }: { card: Card; appearance: Appearance }) {
  const [step] = steps;
  const { status, note, progress = [], isSelected = false, select, open } = appearance;
  const { icon: KindIcon, label: kindLabel } = KINDS[appearance.kind ?? step.kind];
  const isStack = steps.length > 1;
  const size = isStack ? steps.length : progress.reduce((sum, [, n]) => sum + n, 0);
  const caption = step.arm?.condition ?? (step.isFailureHandler ? 'on failure' : undefined);
  const state = status && STATUSES[status].label;
  const isRoutine = status === 'succeeded' || status === 'running';
  return (
    <div
      className="card"
      data-status={status}
      data-selected={isSelected || undefined}
      data-stack={isStack || undefined}
    >
      {caption && (
        <span className="card-caption truncate" title={caption}>
          {caption}
        </span>
      )}
      <button
        className="card-body"
        aria-label={[step.label, state].filter(Boolean).join(', ')}
        title={`${step.callee?.id.name ?? step.label}${isStack ? '' : ` (${step.id})`}`}
        disabled={!select}
        onClick={select}
        onDoubleClick={open}
      >
        <span className="card-title">
          {status ? <StatusIcon status={status} /> : <KindIcon />}
          <span className="truncate">{step.label}</span>
        </span>
        <span className="card-note truncate">
          {[kindLabel + (size > 0 ? ` × ${count(size)}` : ''), isRoutine || (isStack && note) ? note : state]
            .filter(Boolean)
            .join(' · ')}
        </span>
      </button>
      {open && <IconButton icon={ChevronRight} label={`Open ${step.label}`} onClick={open} />}
      {progress.length > 0 && <Progress tally={progress} />}
    </div>
  );
}
