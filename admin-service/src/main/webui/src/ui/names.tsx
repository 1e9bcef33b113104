import { Link } from 'react-router';
import type { EntityKind, NamedId } from '@/api/ids';
import { shortName } from '@/lib/format';
import { entityLink, executionLink } from '@/lib/links';

/** A dotted name, with its module dimmed. */
export function DottedName({ name }: { name: string }) {
  const short = shortName(name);
  return (
    <span className="dotted" title={name}>
      <span className="muted truncate">{name.slice(0, -short.length)}</span>
      <span className="truncate">{short}</span>
    </span>
  );
}

export const EntityLink = ({ kind, id }: { kind: EntityKind; id: NamedId & { version?: string } }) => (
  <Link to={entityLink(kind, id)}>{id.name}</Link>
);

export const ExecutionLink = ({ id, node }: { id: NamedId; node?: string }) => (
  <Link className="mono" to={executionLink(id, { node })}>
    {id.name}
  </Link>
);
