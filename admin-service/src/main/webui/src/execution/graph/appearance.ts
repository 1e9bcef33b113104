import type { ReactNode } from 'react';
import type { Status, Tally } from '@/lib/status';
import type { RunKind } from '../model/describe';

/** How a step looks now, and what can be done with it. Outside an execution, a step has no status. */
export interface Appearance {
  status?: Status;
  kind?: RunKind;
  /** Its running time, or that it came from the cache. */
  note?: string;
  /** The statuses of the nodes or elements inside it. */
  progress?: Tally;
  isSelected?: boolean;
  select?: () => void;
  open?: () => void;
}

export interface Crumb {
  label: ReactNode;
  go: () => void;
}
