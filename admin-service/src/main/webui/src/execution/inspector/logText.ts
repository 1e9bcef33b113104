// eslint-disable-next-line no-control-regex -- these are what is removed
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))/g;

/** flytekit logs JSON, in which a traceback is one line full of escapes. A line with more fields stays as it is. */
function unwrapped(line: string): string {
  if (!line.startsWith('{"asctime"')) return line;
  try {
    const { asctime, name, levelname, message, ...more } = JSON.parse(line) as Record<string, unknown>;
    const parts = [asctime, levelname, name, message];
    return Object.keys(more).length === 0 && parts.every((part) => typeof part === 'string') ? parts.join(' ') : line;
  } catch {
    return line;
  }
}

/** A log as a terminal would have left it: without escape codes, and with the last state of each progress bar. */
export const readable = (log: string): string =>
  log
    .replace(ESCAPES, '')
    .split('\n')
    .map((line) => unwrapped(line.split('\r').findLast(Boolean) ?? ''))
    .join('\n');
