import { Search } from 'lucide-react';
import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { useShortcut } from '@/lib/hooks';

/** Reports what is typed after a short pause. The `/` key focuses it. */
export function SearchBox({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (text: string) => void;
}) {
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState<string>();
  if (typed === value) setTyped(undefined);
  const report = useEffectEvent(onChange);
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => report(typed), 200);
    return () => clearTimeout(timer);
  }, [typed]);
  useShortcut('/', () => input.current?.select());
  return (
    <div className="search">
      <Search />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        spellCheck={false}
        value={typed ?? value}
        onChange={(event) => setTyped(event.target.value)}
      />
      <kbd>/</kbd>
    </div>
  );
}

interface SelectProps {
  label: string;
  value: string;
  /** Values and what to call them. */
  options: [string, string][];
  onChange: (value: string) => void;
}

export function Select({ label, value, options, onChange }: SelectProps) {
  const all = options.some(([key]) => key === value) ? options : [[value, value], ...options];
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
      {all.map(([key, text]) => (
        <option key={key} value={key}>
          {text}
        </option>
      ))}
    </select>
  );
}

export const SelectField = (props: SelectProps) => (
  <label className="field">
    {props.label}
    <Select {...props} />
  </label>
);
