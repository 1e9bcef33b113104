import { Maximize2, Minimize2, X } from 'lucide-react';
import { useState } from 'react';
import { useAddress, useShortcut } from '@/lib/hooks';
import { IconButton } from '@/ui/buttons';
import { StatusLabel } from '@/ui/status';
import { Tabs } from '@/ui/Tabs';
import { useStep, useExecutionView } from '../context';
import { kindOf, labelOf, statusOf } from '../model/describe';
import type { Run } from '../model/model';
import { Deck } from './Deck';
import { Logs } from './Logs';
import { Summary } from './Summary';
import './inspector.css';

export function Inspector({ run }: { run: Run }) {
  const { select } = useExecutionView();
  const { read, change } = useAddress();
  const step = useStep(run);
  const [wantsWide, setWide] = useState<boolean>();
  // A deck is laid out for a whole page.
  const isWide = wantsWide ?? (read('tab') === 'deck' && run.deckUri !== '');
  const label = labelOf(run, step);
  const hasLogs = run.attempts.length > 0 && ['task', 'dynamic'].includes(kindOf(run, step));
  useShortcut('Escape', () => select(''));
  return (
    <aside className={isWide ? 'side inspector is-wide' : 'side inspector'} aria-label="Node">
      <header>
        <h2 className="truncate" title={label}>
          {label}
        </h2>
        <StatusLabel status={statusOf(run, step)} pill />
        <div className="actions">
          <IconButton
            icon={isWide ? Minimize2 : Maximize2}
            label={isWide ? 'Narrow' : 'Widen'}
            onClick={() => setWide(!isWide)}
          />
          <IconButton icon={X} label="Close" onClick={() => select('')} />
        </div>
      </header>
      <Tabs
        key={run.key}
        label="Node"
        chosen={read('tab')}
        onChoose={(tab) => change({ tab })}
        tabs={[
          { key: '', label: 'Summary', content: <Summary run={run} step={step} /> },
          hasLogs && { key: 'logs', label: 'Logs', content: <Logs run={run} /> },
          run.deckUri !== '' && { key: 'deck', label: 'Deck', content: <Deck run={run} /> },
        ]}
      />
    </aside>
  );
}
