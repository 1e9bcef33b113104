import { useMutation } from '@tanstack/react-query';
import { ChevronRight, Download, File, Folder } from 'lucide-react';
import { useState } from 'react';
import { downloadUrl } from '@/api/actions';
import { count } from '@/lib/format';
import { isWebUrl } from '@/lib/links';
import { CopyButton, IconButton } from '@/ui/buttons';
import { type Composite, preview, sizeOf, type Value } from './value';
import './values.css';

const PAGE = 100;
const LONG_TEXT = 600;

/** Named values. Only what is open is drawn, a page at a time, so a value of any size is quick. */
export function ValueTree({ entries, depth = 0 }: { entries: [string, Value][]; depth?: number }) {
  const [shown, setShown] = useState(PAGE);
  return (
    <ul className="values">
      {entries.slice(0, shown).map(([name, value]) => (
        <li key={name}>
          {'entries' in value ? (
            <Branch name={name} value={value} depth={depth} />
          ) : (
            <div className="value-row">
              <span className="value-name">{name}</span>
              <Leaf value={value} />
            </div>
          )}
        </li>
      ))}
      {entries.length > shown && (
        <li className="value-row">
          <button className="link" onClick={() => setShown(shown * 4)}>
            Show more ({count(entries.length - shown)} left)
          </button>
        </li>
      )}
    </ul>
  );
}

function Branch({ name, value, depth }: { name: string; value: Composite; depth: number }) {
  const [isOpen, setOpen] = useState(depth === 0 && value.kind === 'record' && value.entries.length <= 12);
  return (
    <>
      <button className="value-row" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <ChevronRight className="twisty" />
        <span className="value-name">{name}</span>
        {!isOpen && <span className="mono truncate">{preview(value)}</span>}
        <span className="value-note">{sizeOf(value)}</span>
      </button>
      {isOpen && <ValueTree entries={value.entries} depth={depth + 1} />}
    </>
  );
}

function Leaf({ value }: { value: Exclude<Value, Composite> }) {
  const [length, setLength] = useState(LONG_TEXT);
  const { kind, text } = value;
  if (kind === 'file' || kind === 'folder') {
    return (
      <span className="value-location">
        {kind === 'file' ? <File /> : <Folder />}
        <span className="mono truncate from-start" title={text}>
          <bdi>{text}</bdi>
        </span>
        {value.note && <span className="value-note truncate">{value.note}</span>}
        <CopyButton text={text} label="Copy address" />
        {kind === 'file' && <DownloadButton uri={text} />}
      </span>
    );
  }
  return (
    <span className={`value-text is-${kind}`}>
      {text === '' ? <span className="faint">empty</span> : text.slice(0, length)}
      {text.length > length && (
        <button className="link" onClick={() => setLength(length * 16)}>
          … {count(text.length - length)} more characters
        </button>
      )}
      {kind === 'bytes' && <span className="value-note"> {value.note}, as base64</span>}
    </span>
  );
}

function DownloadButton({ uri }: { uri: string }) {
  const download = useMutation({
    mutationFn: () => downloadUrl(uri),
    onSuccess: (url) => isWebUrl(url) && window.open(url, '_blank', 'noopener'),
  });
  return (
    <>
      <IconButton icon={Download} label="Download" onClick={() => download.mutate()} />
      {download.error && (
        <span className="field-error" role="alert">
          {download.error.message}
        </span>
      )}
    </>
  );
}
