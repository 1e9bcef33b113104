import { useState } from 'react';
import { Link } from 'react-router';
import { evictCache } from '@/api/actions';
import { withQuery } from '@/api/http';
import { CatalogCacheStatus as Cache } from '@/gen/flyteidl/core/catalog_pb';
import { type ExecutionError, ExecutionError_ErrorKind as ErrorKind } from '@/gen/flyteidl/core/execution_pb';
import { moment, plural, span } from '@/lib/format';
import { scopeLink } from '@/lib/links';
import { tally } from '@/lib/status';
import { Button, CopyButton } from '@/ui/buttons';
import { ConfirmButton } from '@/ui/Dialog';
import { KINDS } from '@/ui/kinds';
import { Facts, Section } from '@/ui/layout';
import { EntityLink, ExecutionLink } from '@/ui/names';
import { Progress, StatusLabel } from '@/ui/status';
import { plainValue } from '@/values/value';
import { ValueTree } from '@/values/ValueTree';
import { useExecutionView } from '../context';
import type { Step } from '../model/graphDef';
import { canOpen, kindOf, runningTime, statusOf, waitingTime } from '../model/describe';
import { errorSummary } from '../model/errors';
import { type Attempt, childrenOf, type Run } from '../model/model';
import { Gate } from './Gate';
import { RunData } from './RunData';

const CACHE_NOTES: Partial<Record<Cache, string>> = {
  [Cache.CACHE_MISS]: 'Miss',
  [Cache.CACHE_HIT]: 'Hit',
  [Cache.CACHE_POPULATED]: 'Written',
  [Cache.CACHE_LOOKUP_FAILURE]: 'The look-up failed',
  [Cache.CACHE_PUT_FAILURE]: 'The write failed',
  [Cache.CACHE_SKIPPED]: 'Not read, to be overwritten',
  [Cache.CACHE_EVICTED]: 'Evicted',
};

const usesCache = ({ cache }: Run) => cache === Cache.CACHE_HIT || cache === Cache.CACHE_POPULATED;

function ErrorSection({ error: { code, kind, message } }: { error: ExecutionError }) {
  return (
    <Section
      title={kind === ErrorKind.SYSTEM ? 'System error' : 'Error'}
      actions={<CopyButton text={message} label="Copy the error" />}
    >
      <div className="error-box">
        <p>{errorSummary(message) || code}</p>
        {errorSummary(message) !== message.trim() && <pre tabIndex={0}>{message}</pre>}
        <span className="mono muted">{code}</span>
      </div>
    </Section>
  );
}

function AttemptLine({ attempt }: { attempt: Attempt }) {
  const { now } = useExecutionView();
  const ran = runningTime(attempt, now);
  const note = attempt.error ? errorSummary(attempt.error.message) : attempt.reason;
  return (
    <li>
      <StatusLabel status={attempt.status} label={`Attempt ${attempt.number + 1}`} />
      <span className="muted">
        queued {span(waitingTime(attempt, now))}
        {ran !== undefined && `, ran ${span(ran)}`}
      </span>
      {note && <p title={attempt.error?.message}>{note}</p>}
    </li>
  );
}

function Eviction({ run }: { run: Run }) {
  const { id } = useExecutionView();
  const [evicted, setEvicted] = useState<bigint>();
  if (evicted !== undefined) return <span role="status">{plural(evicted, 'entry', 'entries')} evicted</span>;
  return (
    <ConfirmButton
      verb="Evict"
      object="from the cache"
      tone="danger"
      act={() => evictCache(id, run.nodeId)}
      onDone={(reply) => setEvicted(reply.evictedEntries)}
    >
      <p>The next execution that calls this task with these inputs runs it again. This one keeps its outputs.</p>
    </ConfirmButton>
  );
}

export function Summary({ run, step }: { run: Run; step: Step | undefined }) {
  const { model, now, open } = useExecutionView();
  const kind = kindOf(run, step);
  const inside = childrenOf(model, run.key);
  const ran = runningTime(run, now);
  const last = run.attempts.at(-1);
  const callee = step?.callee ?? (run.task && { kind: 'task' as const, id: run.task });
  const canEvict = run.element === undefined && (usesCache(run) || (kind === 'map' && inside.some(usesCache)));
  const cacheNote =
    CACHE_NOTES[run.cache] ?? (canEvict && `Used by ${plural(inside.filter(usesCache).length, 'element')}`);
  const details = Object.entries(last?.customInfo ?? {});
  return (
    <div className="sections">
      {step && statusOf(run, step) === 'waiting' && <Gate step={step} />}
      {run.error && run.status !== 'aborted' && <ErrorSection error={run.error} />}
      <Facts
        facts={[
          callee
            ? [KINDS[callee.kind].label, <EntityLink kind={callee.kind} id={callee.id} />]
            : ['Kind', KINDS[kind].label],
          ['Node', <span className="mono">{run.key}</span>],
          ['Condition', step?.arm && run.element === undefined && <span className="mono">{step.arm.condition}</span>],
          ['Execution', run.child && <ExecutionLink id={run.child} />],
          ['Waits for', run.status === 'queued' && last?.reason],
          ['Stopped by', run.status === 'aborted' && run.error?.message],
          ['Started', run.startedAt && moment(run.startedAt)],
          ['Duration', ran !== undefined && `${span(ran)}, after ${span(waitingTime(run, now))} queued`],
          [
            'Cache',
            cacheNote && (
              <span className="beside">
                <span>
                  {cacheNote}
                  {run.cachedFrom && (
                    <>
                      , from <ExecutionLink id={run.cachedFrom} />
                    </>
                  )}
                </span>
                {canEvict && <Eviction run={run} />}
              </span>
            ),
          ],
          [
            plural(inside.length, kind === 'map' ? 'element' : 'node'),
            canOpen(run, model) && (
              <span className="beside">
                <Progress tally={tally(inside.map((each) => each.status))} />
                <Button onClick={() => open(run.key)}>Open</Button>
              </span>
            ),
          ],
        ]}
      />
      {run.isEager && <EagerChildren />}
      <RunData run={run} step={step} />
      {run.attempts.length > 0 && kind !== 'map' && (
        <Section title="Attempts">
          <ul className="attempts">
            {run.attempts.map((attempt) => (
              <AttemptLine key={attempt.number} attempt={attempt} />
            ))}
          </ul>
        </Section>
      )}
      {details.length > 0 && (
        <Section title="Reported by the task">
          <ValueTree entries={details.map(([name, value]) => [name, plainValue(value)])} />
        </Section>
      )}
    </div>
  );
}

/** flytekit labels each execution that an eager task starts with the name of the task's own execution. */
function EagerChildren() {
  const { id } = useExecutionView();
  return (
    <Link to={withQuery(scopeLink(id, 'executions'), { search: `eager-exec=${id.name}` })}>
      Executions that it started
    </Link>
  );
}
