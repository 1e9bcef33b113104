import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'react';
import { follow, type StreamStatus } from '@/api/follow';
import { path, withQuery } from '@/api/http';
import * as queries from '@/api/queries';
import { type LogChunk, LogChunkSchema } from '@/gen/turboprop/v1/api_pb';
import { bytes } from '@/lib/format';
import { CopyButton } from '@/ui/buttons';
import { Failure } from '@/ui/states';
import { StatusLabel } from '@/ui/status';
import { useExecutionView } from '../context';
import type { Run } from '../model/model';
import { readable } from './logText';

/** How many bytes of a log's end are shown: at first, and on request. */
const TAIL = 128 * 1024;
const LONG_TAIL = 2 * 1024 * 1024;

function useLog(route: string, tail: number) {
  const [log, setLog] = useState<{ text: string; offset: bigint; link: StreamStatus }>({
    text: '',
    offset: 0n,
    link: { state: 'connecting' },
  });
  useEffect(() => {
    let chunks: LogChunk[] = [];
    return follow({
      schema: LogChunkSchema,
      url: () => `${route}&offset=${chunks.at(-1)?.end ?? -tail}`,
      onBatch: (batch) => {
        const end = batch.at(-1)?.end;
        if (end !== undefined) chunks = [...chunks, ...batch].filter((chunk) => end - chunk.end < tail);
      },
      onChange: (link) =>
        setLog({ text: chunks.map(({ text }) => text).join(''), offset: chunks[0]?.offset ?? 0n, link }),
    });
  }, [route, tail]);
  return log;
}

export function LiveLog({ run, attempt }: { run: Run; attempt: number }) {
  const { id } = useExecutionView();
  const [tail, setTail] = useState(TAIL);
  const route = withQuery(`/api/turboprop/v1/executions/${queries.named(id)}` + path`/logs/${run.nodeId}`, {
    'attempt.element': run.element,
    'attempt.attempt': attempt,
    follow: true,
  });
  const { text, offset, link } = useLog(route, tail);
  const shown = useMemo(() => readable(text).replace(/^\n+/, ''), [text]);
  const view = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) view.current?.scrollTo({ top: view.current.scrollHeight });
  }, [shown]);

  if (link.error && text === '') return <Failure error={link.error} />;
  return (
    <>
      <pre
        ref={view}
        className="log"
        role="log"
        aria-label="Log"
        aria-live="off"
        tabIndex={0}
        onScroll={({ currentTarget: pre }) =>
          (isAtEnd.current = pre.scrollHeight - pre.scrollTop - pre.clientHeight < 24)
        }
      >
        {shown || (
          <span className="muted">{link.state === 'ended' ? 'The task printed nothing.' : 'Nothing printed yet.'}</span>
        )}
      </pre>
      <footer className="log-foot">
        {link.error ? (
          <span className="field-error">{link.error.message}</span>
        ) : link.state === 'ended' ? (
          'End of the log'
        ) : (
          <StatusLabel status="running" label={link.state === 'live' ? 'Following' : 'Connecting'} />
        )}
        <span className="actions">
          {offset > 0n && `The first ${bytes(offset)} are left out.`}
          {offset > 0n && tail === TAIL && (
            <button className="link" onClick={() => setTail(LONG_TAIL)}>
              Show more
            </button>
          )}
          <CopyButton text={shown} label="Copy the log" />
        </span>
      </footer>
    </>
  );
}
