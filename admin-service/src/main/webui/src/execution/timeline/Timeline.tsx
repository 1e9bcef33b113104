import { useVirtualizer } from '@tanstack/react-virtual';
import { ChartGantt, ChevronRight } from 'lucide-react';
import { type ComponentProps, type KeyboardEvent, useMemo, useRef, useState } from 'react';
import { span } from '@/lib/format';
import { useWidth } from '@/lib/hooks';
import { type Status, STATUSES, tally } from '@/lib/status';
import { SearchBox } from '@/ui/inputs';
import { Empty } from '@/ui/states';
import { StatusIcon } from '@/ui/status';
import { StatusFilter } from '@/ui/StatusFilter';
import { useCursor } from '@/ui/useCursor';
import { useStep, useExecutionView } from '../context';
import { isCached, labelOf, statusOf } from '../model/describe';
import { childrenOf, type Run } from '../model/model';
import { barsOf, type Row, rowsOf, ticks, timeIn } from './rows';
import './timeline.css';

const ROW_HEIGHT = 30;
/** A run with more children than this starts collapsed. */
const MAX_EXPANDED_CHILDREN = 12;

interface Axis {
  start: number;
  length: number;
}

const percent = (ms: number, axis: Axis) => `${(100 * ms) / axis.length}%`;

function RowView({
  row: { run, depth, isOpen },
  axis,
  onToggle,
  ...rest
}: ComponentProps<'div'> & { row: Row; axis: Axis; onToggle: () => void }) {
  const { now, selected } = useExecutionView();
  const step = useStep(run);
  const label = labelOf(run, step);
  const status = statusOf(run, step);
  const bars = barsOf(run, now);
  const queued = timeIn(bars, (bar) => bar.status === 'queued');
  const ran = timeIn(bars, (bar) => bar.status !== 'queued');
  return (
    <div
      className="timeline-row"
      role="treeitem"
      aria-level={depth + 1}
      aria-expanded={isOpen}
      aria-selected={run === selected}
      aria-label={`${label}, ${STATUSES[status].label}, queued ${span(queued)}, ran ${span(ran)}`}
      {...rest}
    >
      <span className="timeline-name" style={{ paddingLeft: 14 * Math.min(depth, 10) }}>
        <span
          className="timeline-toggle"
          onClick={(event) => {
            event.stopPropagation();
            onToggle();
          }}
        >
          {isOpen !== undefined && <ChevronRight className="twisty" />}
        </span>
        <StatusIcon status={status} />
        <span className="truncate">{label}</span>
        {run.element === undefined && label !== run.specId && <span className="mono faint truncate">{run.specId}</span>}
      </span>
      <span className="timeline-number muted">{queued >= 1 && span(queued)}</span>
      <span className="timeline-number">{isCached(run) ? 'cached' : ran > 0 && span(ran)}</span>
      <span className="timeline-track" data-parent={isOpen !== undefined || undefined}>
        {bars.map((bar, i) => (
          <i
            key={i}
            data-status={bar.status === 'running' && status === 'waiting' ? status : bar.status}
            title={`${STATUSES[bar.status].label}: ${span(bar.to - bar.from)}, from ${span(bar.from - axis.start)}`}
            style={{ left: percent(bar.from - axis.start, axis), width: percent(Math.max(0, bar.to - bar.from), axis) }}
          />
        ))}
      </span>
    </div>
  );
}

/** Every run as a row, with the time that it waited drawn apart from the time that it ran. */
export function Timeline() {
  const { model, now, selected, select } = useExecutionView();
  const scroller = useRef<HTMLDivElement>(null);
  const ruler = useRef<HTMLSpanElement>(null);
  const [search, setSearch] = useState('');
  const [only, setOnly] = useState<Status>();
  const [toggled, setToggled] = useState<ReadonlyMap<string, boolean>>(new Map());
  const rows = useMemo(() => {
    const text = search.trim().toLowerCase();
    const matches = (run: Run) =>
      (!only || run.status === only) && `${run.key} ${run.task?.name ?? ''}`.toLowerCase().includes(text);
    const isOpen = (run: Run) => toggled.get(run.key) ?? childrenOf(model, run.key).length <= MAX_EXPANDED_CHILDREN;
    return rowsOf(model, isOpen, text || only ? matches : undefined);
  }, [model, search, only, toggled]);
  const counts = useMemo(() => tally([...model.runs.values()].map((run) => run.status)), [model]);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  const cursor = useCursor({
    size: rows.length,
    initial: rows.findIndex(({ run }) => run === selected),
    reveal: (index) => list.scrollToIndex(index),
    choose: (index) => select(rows[index]?.run.key ?? ''),
  });
  const setOpen = (row: Row | undefined, isOpen: boolean) =>
    row && setToggled(new Map(toggled).set(row.run.key, isOpen));
  const axis = { start: model.queuedAt, length: Math.max(1, now - model.queuedAt) };
  const marks = ticks(axis.length, Math.max(1, useWidth(ruler) / 70));

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === 'ArrowRight' || event.key === 'ArrowLeft')
      setOpen(rows[cursor.index], event.key === 'ArrowRight');
    else cursor.list.onKeyDown(event);
  }

  return (
    <>
      <div className="toolbar">
        <SearchBox label="Search by task or node id" value={search} onChange={setSearch} />
        <StatusFilter tally={counts} only={only} onChange={setOnly} />
      </div>
      <div className="timeline-row timeline-head">
        <span className="timeline-name">Node</span>
        <span className="timeline-number">
          <i data-status="queued" /> Queued
        </span>
        <span className="timeline-number">Ran</span>
        <span ref={ruler} className="timeline-track">
          {model.sequence > 0 &&
            marks.map((mark) => (
              <span key={mark} style={{ left: percent(mark, axis) }}>
                {mark > 0 ? span(mark) : '0'}
              </span>
            ))}
        </span>
      </div>
      <div
        ref={scroller}
        className="scroll timeline"
        role="tree"
        aria-label="Timeline"
        {...cursor.list}
        onKeyDown={onKeyDown}
      >
        {rows.length === 0 && (
          <Empty icon={ChartGantt} title={model.runs.size > 0 ? 'No node matches' : 'No node has started'} />
        )}
        <div style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start }) => {
            const row = rows[index];
            return (
              row && (
                <RowView
                  key={row.run.key}
                  row={row}
                  axis={axis}
                  style={{ top: start }}
                  onToggle={() => setOpen(row, !row.isOpen)}
                  {...cursor.item(index)}
                />
              )
            );
          })}
        </div>
      </div>
    </>
  );
}
