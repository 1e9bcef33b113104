import type { DescMessage, MessageShape } from '@bufbuild/protobuf';
import { ApiError, readStream } from './http';

export type StreamStatus =
  { state: 'connecting' | 'live' | 'reconnecting' | 'ended'; error?: undefined } | { state: 'failed'; error: Error };

interface Stream<Message extends DescMessage> {
  schema: Message;
  /** The URL to resume from. It is called for each new connection. */
  url: () => string;
  onBatch: (messages: MessageShape<Message>[]) => void;
  /** Called a few times a second at most, and less often while drawing is slow. */
  onChange: (link: StreamStatus) => void;
}

const QUICKEST_UPDATE_MS = 150;
const LONGEST_PAUSE_MS = 5000;

/**
 * Keeps a stream open until it ends or the returned function is called. A browser has six connections for all tabs of
 * one server, so a hidden tab closes its stream, and catches up when it is shown again.
 */
export function follow<Message extends DescMessage>({ schema, url, onBatch, onChange }: Stream<Message>): () => void {
  let link: StreamStatus = { state: 'connecting' };
  let connection = new AbortController();
  let pause = 0;
  let retry: number | undefined;
  let update: number | undefined;
  let drawingTime = 0;

  function report(next: StreamStatus): void {
    link = next;
    update ??= window.setTimeout(
      () => {
        update = undefined;
        const began = performance.now();
        onChange(link);
        queueMicrotask(() => (drawingTime = performance.now() - began));
      },
      link.state === 'live' ? Math.max(QUICKEST_UPDATE_MS, 4 * drawingTime) : 0,
    );
  }

  function finish(last: StreamStatus): void {
    stop();
    onChange(last);
  }

  function connect(): void {
    connection.abort();
    clearTimeout(retry);
    if (document.hidden) return;
    const { signal } = (connection = new AbortController());
    readStream(schema, url(), signal, (messages) => {
      if (messages.length > 0) pause = 0;
      onBatch(messages);
      report({ state: 'live' });
    }).then(
      () => finish({ state: 'ended' }),
      (error: unknown) => {
        if (signal.aborted) return;
        if (error instanceof ApiError && error.isTransient) {
          pause = Math.min(2 * pause + 250, LONGEST_PAUSE_MS);
          retry = window.setTimeout(connect, pause);
          report({ state: 'reconnecting' });
        } else {
          finish({ state: 'failed', error: error instanceof Error ? error : new Error(String(error)) });
        }
      },
    );
  }

  function stop(): void {
    document.removeEventListener('visibilitychange', connect);
    connection.abort();
    clearTimeout(retry);
    clearTimeout(update);
  }

  document.addEventListener('visibilitychange', connect);
  connect();
  return stop;
}
