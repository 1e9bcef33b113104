import { useQuery } from '@tanstack/react-query';
import type { EntityKind, VersionedId } from '@/api/ids';
import * as queries from '@/api/queries';
import type { Variable } from '@/gen/flyteidl/core/interface_pb';
import type { Literal } from '@/gen/flyteidl/core/literals_pb';
import { sortedEntries } from '@/lib/format';
import { ExternalLink, Section } from '@/ui/layout';
import { typeName } from '@/values/types';
import { preview, valueOf } from '@/values/value';

interface Props {
  title: string;
  variables: Record<string, Variable | undefined> | undefined;
  defaults?: Record<string, Literal | undefined>;
}

export function Variables({ title, variables = {}, defaults = {} }: Props) {
  const entries = sortedEntries(variables);
  return (
    <Section title={title}>
      {entries.length === 0 && <p className="muted">None</p>}
      <ul className="variables">
        {entries.map(([name, variable]) => (
          <li key={name}>
            <span className="mono">
              {name}
              <span className="muted">: {typeName(variable?.type)}</span>
              {defaults[name] && ` = ${preview(valueOf(defaults[name]))}`}
            </span>
            {variable?.description !== name && <p className="muted">{variable?.description}</p>}
          </li>
        ))}
      </ul>
    </Section>
  );
}

/** The docstring, as plain text. */
export function Description({ kind, id }: { kind: EntityKind; id: VersionedId }) {
  const found = useQuery(queries.description(kind, id)).data;
  const long = found?.longDescription?.content;
  const text = [found?.shortDescription, long?.case === 'value' && long.value].filter(Boolean).join('\n\n');
  const source = found?.sourceCode?.link;
  if (!text && !source) return null;
  return (
    <Section title="Description" actions={source && <ExternalLink href={source}>Source</ExternalLink>}>
      <p className="prose">{text}</p>
    </Section>
  );
}
