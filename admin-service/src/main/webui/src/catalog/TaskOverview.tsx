import { useQuery } from '@tanstack/react-query';
import type { VersionedId } from '@/api/ids';
import * as queries from '@/api/queries';
import { type Resources_ResourceEntry, Resources_ResourceName, type TaskTemplate } from '@/gen/flyteidl/core/tasks_pb';
import { millis } from '@/lib/format';
import { Chips, Facts, Section } from '@/ui/layout';
import { Loaded } from '@/ui/states';
import { durationText } from '@/values/time';
import { plainValue, type Value } from '@/values/value';
import { ValueTree } from '@/values/ValueTree';
import { Description, Variables } from './Signature';

const resources = (entries: Resources_ResourceEntry[] = []) =>
  entries.length > 0 && (
    <Chips items={entries.map(({ name, value }) => `${Resources_ResourceName[name].toLowerCase()} ${value}`)} />
  );

function Definition({ template: { type, metadata, target, custom = {}, config } }: { template: TaskTemplate }) {
  const container = target.case === 'container' ? target.value : undefined;
  const podSpec = target.case === 'k8sPod' ? target.value.podSpec : undefined;
  const settings = Object.entries({ ...config, ...custom, ...(podSpec && { podSpec }) }).map(
    ([name, value]): [string, Value] => [name, plainValue(value)],
  );
  const command =
    target.case === 'sql' ? target.value.statement : container && [...container.command, ...container.args].join(' ');
  return (
    <>
      <Section title="Definition">
        <Facts
          facts={[
            ['Type', type],
            ['Image', container?.image && <span className="mono">{container.image}</span>],
            ['Requests', resources(container?.resources?.requests)],
            ['Limits', resources(container?.resources?.limits)],
            ['Retries', String(metadata?.retries?.retries ?? 0)],
            ['Timeout', metadata?.timeout && millis(metadata.timeout) > 0 && durationText(metadata.timeout)],
            ['Cache', metadata?.discoverable ? `Version ${metadata.discoveryVersion}` : 'Off'],
            ['Interruptible', metadata?.interruptibleValue.value && 'Yes'],
            ['Deprecated', metadata?.deprecatedErrorMessage],
          ]}
        />
      </Section>
      {command && (
        <Section title={container ? 'Command' : 'Statement'}>
          <pre className="block">{command}</pre>
        </Section>
      )}
      {settings.length > 0 && (
        <Section title="Settings">
          <ValueTree entries={settings} />
        </Section>
      )}
    </>
  );
}

export function TaskOverview({ id }: { id: VersionedId }) {
  return (
    <Loaded query={useQuery(queries.task(id))}>
      {({ closure }) => {
        const template = closure?.compiledTask?.template;
        return (
          <div className="split">
            <div className="sections">{template && <Definition template={template} />}</div>
            <aside className="side is-narrow">
              <div className="sections">
                <Description kind="task" id={id} />
                <Variables title="Inputs" variables={template?.interface?.inputs?.variables} />
                <Variables title="Outputs" variables={template?.interface?.outputs?.variables} />
              </div>
            </aside>
          </div>
        );
      }}
    </Loaded>
  );
}
