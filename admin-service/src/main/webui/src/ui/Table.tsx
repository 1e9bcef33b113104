import type { MouseEvent, ReactNode } from 'react';
import { LARGEST_PAGE } from '@/api/queries';
import { Button } from './buttons';

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  /** Columns without a width share the remaining space. */
  width?: number;
  align?: 'right';
  wraps?: boolean;
}

interface Props<Row> {
  columns: Column<Row>[];
  rows: Row[];
  keyOf: (row: Row) => string;
  /** Shown in place of a table without rows. */
  children?: ReactNode;
}

/** A click anywhere in a row follows the link with the class `row-link`, if it has one. */
function followRowLink(event: MouseEvent<HTMLElement>): void {
  const isPlain = event.target instanceof Element && !event.target.closest('a, button, dialog');
  if (isPlain && getSelection()?.isCollapsed) event.currentTarget.querySelector<HTMLElement>('.row-link')?.click();
}

export function Table<Row>({ columns, rows, keyOf, children }: Props<Row>) {
  if (rows.length === 0 && children) return children;
  return (
    <table className="table" style={{ minWidth: columns.reduce((sum, { width = 150 }) => sum + width, 0) }}>
      <thead>
        <tr>
          {columns.map(({ title, width, align }) => (
            <th key={title} style={{ width, textAlign: align }}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)} onClick={followRowLink}>
            {columns.map(({ title, cell, align, wraps }) => (
              <td key={title} className={wraps ? 'wraps' : undefined} style={{ textAlign: align }}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Lists grow by asking again with a higher limit, so that a refresh never shows a row twice. */
export function ShowMore({
  shown,
  limit,
  onChange,
}: {
  shown: number;
  limit: number;
  onChange: (limit: number) => void;
}) {
  if (shown < limit || limit >= LARGEST_PAGE) return null;
  return (
    <div className="show-more">
      <Button onClick={() => onChange(Math.min(2 * limit, LARGEST_PAGE))}>Show more</Button>
    </div>
  );
}
