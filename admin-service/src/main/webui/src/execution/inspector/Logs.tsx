import { ScrollText } from 'lucide-react';
import { useState } from 'react';
import { isWebUrl } from '@/lib/links';
import { isOver, STATUSES } from '@/lib/status';
import { Select } from '@/ui/inputs';
import { ExternalLink } from '@/ui/layout';
import { Empty } from '@/ui/states';
import type { Run } from '../model/model';
import { LiveLog } from './LiveLog';

const STORED = /^(file|s3|gs|abfs):/;

/** An attempt's links to logs that are kept elsewhere, and the log itself if admin can read it. */
export function Logs({ run }: { run: Run }) {
  const [chosen, choose] = useState('');
  const attempt = run.attempts.find(({ number }) => String(number) === chosen) ?? run.attempts.at(-1);
  if (!attempt) return null;
  const logs = attempt.logs.filter((log) => !(log.HideOnceFinished && isOver(attempt.status)));
  const links = logs.filter(({ uri }) => !STORED.test(uri));
  const isStored = attempt.plugin === 'container' || links.length < logs.length;
  return (
    <>
      {run.attempts.length > 1 && (
        <div className="toolbar">
          <Select
            label="Attempt"
            value={String(attempt.number)}
            options={run.attempts.map(({ number, status }) => [
              String(number),
              `Attempt ${number + 1} · ${STATUSES[status].label}`,
            ])}
            onChange={choose}
          />
        </div>
      )}
      {links.length > 0 && (
        <ul className="log-links">
          {links.map(({ name, uri }, i) => (
            <li key={i}>
              <ExternalLink href={uri}>{name || 'Log'}</ExternalLink>
              <span className={isWebUrl(uri) ? 'mono faint truncate' : 'mono'}>{uri}</span>
            </li>
          ))}
        </ul>
      )}
      {isStored && <LiveLog key={attempt.number} run={run} attempt={attempt.number} />}
      {logs.length === 0 && !isStored && (
        <Empty icon={ScrollText} title={isOver(attempt.status) ? 'No logs' : 'No logs yet'}>
          <p>
            {attempt.status === 'queued'
              ? 'This attempt has not started.'
              : 'What runs this task has not reported a log.'}
          </p>
        </Empty>
      )}
    </>
  );
}
