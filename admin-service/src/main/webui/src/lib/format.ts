import type { Duration, Timestamp } from '@bufbuild/protobuf/wkt';

/** A time since 1970, or a length of time, in milliseconds. */
export const millis = (time: Timestamp | Duration): number => Number(time.seconds) * 1000 + time.nanos / 1e6;

export const count = (n: number | bigint): string => n.toLocaleString('en-US');

export const plural = (n: number | bigint, one: string, many = `${one}s`): string =>
  `${count(n)} ${Number(n) === 1 ? one : many}`;

const UNITS = [
  ['d', 86_400, 'h', 3600],
  ['h', 3600, 'm', 60],
  ['m', 60, 's', 1],
] as const;

/** A length of time in its two largest units. */
export function span(ms: number): string {
  if (ms < 999.5) return `${Math.max(0, Math.round(ms))}ms`;
  if (ms < 9950) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  for (const [large, size, small, part] of UNITS) {
    if (seconds < size) continue;
    const rest = Math.floor((seconds % size) / part);
    return `${Math.floor(seconds / size)}${large}${rest > 0 ? ` ${rest}${small}` : ''}`;
  }
  return `${seconds}s`;
}

export function relative(time: number, now: number): string {
  const distance = Math.abs(now - time);
  if (distance < 5000) return 'just now';
  const rough = span(Math.max(distance, 10_000)).replace(/ .*/, '');
  const text = distance < 10_000 ? `${Math.floor(distance / 1000)}s` : rough;
  return time < now ? `${text} ago` : `in ${text}`;
}

const DATE_TIME = new Intl.DateTimeFormat(undefined, {
  year: 'numeric',
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  second: '2-digit',
  hourCycle: 'h23',
  timeZoneName: 'short',
});

export const moment = (time: number): string => DATE_TIME.format(time);

export function bytes(size: number | bigint): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, Number(size))) / 10));
  const unit = ['B', 'KiB', 'MiB', 'GiB', 'TiB'][power] ?? '';
  return `${Number((Number(size) / 1024 ** power).toFixed(1))} ${unit}`;
}

/** `tides.read_gauges` is `read_gauges`. */
export const shortName = (name: string): string => name.slice(name.lastIndexOf('.') + 1) || name;

/** `TIMED_OUT` is `Timed out`. */
export const sentenceCase = (name: string): string =>
  name.charAt(0).toUpperCase() + name.slice(1).toLowerCase().replaceAll('_', ' ');

const COLLATOR = new Intl.Collator('en', { numeric: true });

/** A protobuf map has no order. This one puts `o2` before `o10`. */
export const sortedEntries = <T>(map: Record<string, T>): [string, T][] =>
  Object.entries(map).sort(([a], [b]) => COLLATOR.compare(a, b));
