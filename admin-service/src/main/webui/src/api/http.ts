import { type DescMessage, fromJsonString, type MessageShape } from '@bufbuild/protobuf';
import { createParser } from 'eventsource-parser';

/** Admin's answer to a call that it did not carry out. The status is 0 if no answer came. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  /** Whether the same call may succeed a little later. */
  get isTransient(): boolean {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}

export type Query = Record<string, string | number | bigint | boolean | undefined>;

// Admin refuses messages that nest deeper than this.
const LENIENT = { ignoreUnknownFields: true, recursionLimit: 500 };

/** A path in which each interpolated value is one segment, whatever it holds. */
export const path = (parts: TemplateStringsArray, ...segments: (string | number)[]): string =>
  String.raw(parts, ...segments.map((segment) => encodeURIComponent(segment)));

export function withQuery(url: string, query: Query): string {
  const pairs = Object.entries(query)
    .filter(([, value]) => value !== undefined && value !== '')
    .map(([key, value]) => `${key}=${encodeURIComponent(String(value))}`);
  return pairs.length > 0 ? `${url}?${pairs.join('&')}` : url;
}

function readError(body: string): { code?: number; message?: string } {
  try {
    return (JSON.parse(body) as { code?: number; message?: string } | null) ?? {};
  } catch {
    return {};
  }
}

async function send(url: string, init: RequestInit): Promise<Response> {
  const response = await fetch(url, init).catch((cause: unknown) => {
    throw init.signal?.aborted ? cause : new ApiError(0, 'The server cannot be reached.');
  });
  if (response.ok) return response;
  const message = readError(await response.text()).message ?? `The server answered with status ${response.status}.`;
  if (response.status === 401) signIn();
  throw new ApiError(response.status, message);
}

const LAST_SIGN_IN = 'turboprop.signIn';
let leaving = false;

/** Redirects to sign-in, unless the user has just signed in: a second redirect would loop. */
function signIn(): void {
  if (leaving || Date.now() - Number(sessionStorage.getItem(LAST_SIGN_IN)) < 10_000) return;
  leaving = true;
  sessionStorage.setItem(LAST_SIGN_IN, String(Date.now()));
  location.assign(signInUrl());
}

export const signInUrl = (): string => withQuery('/login', { redirect_url: location.pathname + location.search });

export async function call<Reply extends DescMessage>(
  reply: Reply,
  url: string,
  init: RequestInit = {},
): Promise<MessageShape<Reply>> {
  const headers = init.body ? { 'Content-Type': 'application/json' } : undefined;
  const response = await send(url, { ...init, headers });
  return fromJsonString(reply, await response.text(), LENIENT);
}

// The gRPC codes of a stream's last event that are worth another try: RESOURCE_EXHAUSTED, UNAVAILABLE, and
// UNAUTHENTICATED, which says that the token ran out. Admin renews it for the next request.
const STATUS_OF_CODE: Record<number, number> = { 8: 429, 14: 503, 16: 0 };

/** Reads server-sent events until their clean end, and hands over those that arrive together as one batch. */
export async function readStream<Message extends DescMessage>(
  schema: Message,
  url: string,
  signal: AbortSignal,
  onBatch: (messages: MessageShape<Message>[]) => void,
): Promise<void> {
  const response = await send(url, { signal, headers: { Accept: 'text/event-stream' } });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  const batch: MessageShape<Message>[] = [];
  const last: { event: string; data: string }[] = [];
  const parser = createParser({
    onEvent: ({ event = 'message', data }) => {
      if (event === 'message') batch.push(fromJsonString(schema, data, LENIENT));
      else last.push({ event, data });
    },
  });
  onBatch([]);
  try {
    while (!last[0]) {
      const text = (await reader?.read().catch(() => undefined))?.value;
      if (text === undefined || signal.aborted) throw new ApiError(0, 'The connection was lost.');
      parser.feed(text);
      onBatch(batch.splice(0));
    }
  } finally {
    reader?.cancel().catch(() => undefined);
  }
  if (last[0].event === 'error') {
    const { code = 0, message = 'The stream failed.' } = readError(last[0].data);
    throw new ApiError(STATUS_OF_CODE[code] ?? 500, message);
  }
}
