import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { useWidth } from '@/lib/hooks';
import { type Status, STATUSES, tally } from '@/lib/status';
import { StatusFilter } from '@/ui/StatusFilter';
import { useCursor } from '@/ui/useCursor';
import type { Appearance } from './appearance';

interface Tile extends Appearance {
  label: string;
  title?: string;
}

const ROW_HEIGHT = 30;
const PADDING = 20;

/** Any number of elements or nodes, of which only those in view are drawn. */
export function Tiles({ label, tiles, trail }: { label: string; tiles: Tile[]; trail: ReactNode }) {
  const scroller = useRef<HTMLDivElement>(null);
  const [only, setOnly] = useState<Status>();
  const shown = only ? tiles.filter((tile) => tile.status === only) : tiles;
  const letters = Math.min(
    24,
    tiles.reduce((most, tile) => Math.max(most, tile.label.length), 2),
  );
  const columns = Math.max(1, Math.floor((useWidth(scroller) - 2 * PADDING) / (7 * letters + 32)));
  const rows = useVirtualizer({
    count: Math.ceil(shown.length / columns),
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: 12,
    paddingEnd: 12,
    overscan: 3,
  });
  const selected = shown.findIndex((tile) => tile.isSelected);
  const cursor = useCursor({
    size: shown.length,
    initial: selected,
    perRow: columns,
    reveal: (index) => rows.scrollToIndex(Math.floor(index / columns)),
    choose: (index) => shown[index]?.select?.(),
  });
  const selectedRow = selected < 0 ? undefined : Math.floor(selected / columns);
  useEffect(() => {
    if (selectedRow !== undefined) rows.scrollToIndex(selectedRow);
  }, [rows, selectedRow]);

  return (
    <>
      <div className="toolbar">
        {trail}
        <StatusFilter tally={tally(tiles.flatMap((tile) => tile.status ?? []))} only={only} onChange={setOnly} />
      </div>
      <div ref={scroller} className="scroll tiles" role="listbox" aria-label={label} {...cursor.list}>
        <div style={{ height: rows.getTotalSize() }}>
          {rows.getVirtualItems().map(({ index: row, start }) => (
            <div
              key={row}
              className="tile-row"
              style={{ top: start, gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))` }}
            >
              {shown.slice(row * columns, (row + 1) * columns).map((tile, column) => {
                const name = [tile.label, tile.title, tile.status && STATUSES[tile.status].label]
                  .filter(Boolean)
                  .join(', ');
                return (
                  <div
                    key={tile.label}
                    className="tile truncate"
                    role="option"
                    aria-selected={tile.isSelected ?? false}
                    aria-label={name}
                    title={name}
                    data-status={tile.status ?? 'pending'}
                    onDoubleClick={tile.open}
                    {...cursor.item(row * columns + column)}
                  >
                    {tile.label}
                  </div>
                );
              })}
            </div>
          ))}
        </div>
      </div>
    </>
  );
}
