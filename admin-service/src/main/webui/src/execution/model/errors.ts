/** The most informative line of an error. In flytekit's errors, it follows the traceback. */
export function errorSummary(message: string): string {
  const lines = message.split('\n').map((line) => line.trim());
  const marker = lines.lastIndexOf('Message:');
  if (marker >= 0) return lines.slice(marker + 1).find(Boolean) ?? '';
  return (lines[0]?.startsWith('Traceback') ? lines.findLast(Boolean) : lines.find(Boolean)) ?? '';
}
