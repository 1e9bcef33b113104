import { type KeyboardEvent, type ReactNode, useId } from 'react';

interface Props {
  label: string;
  /** Entries that are `false` are left out. */
  tabs: ({ key: string; label: string; content: ReactNode } | false)[];
  /** The first tab is shown if none has this key. */
  chosen: string;
  onChoose: (key: string) => void;
}

export function Tabs({ label, chosen, onChoose, ...props }: Props) {
  const id = useId();
  const tabs = props.tabs.filter((tab) => tab !== false);
  const index = Math.max(
    0,
    tabs.findIndex((tab) => tab.key === chosen),
  );

  function onKeyDown(event: KeyboardEvent) {
    const wanted = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
    if (wanted === undefined) return;
    event.preventDefault();
    const next = (wanted + tabs.length) % tabs.length;
    event.currentTarget.querySelectorAll('button')[next]?.focus();
    onChoose(tabs[next]?.key ?? '');
  }

  return (
    <>
      <div className="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
        {tabs.map((tab, i) => (
          <button
            key={tab.key}
            id={`${id}${i}`}
            role="tab"
            aria-selected={i === index}
            tabIndex={i === index ? 0 : -1}
            onClick={() => onChoose(tab.key)}
          >
            {tab.label}
          </button>
        ))}
      </div>
      <div key={tabs[index]?.key} className="tab-panel" role="tabpanel" aria-labelledby={`${id}${index}`}>
        {tabs[index]?.content}
      </div>
    </>
  );
}
