import { path, type Query, withQuery } from '@/api/http';
import type { EntityKind, NamedId, Scope } from '@/api/ids';

export const SECTIONS = { workflow: 'workflows', task: 'tasks', launch_plan: 'launchPlans' } as const;

export const scopeLink = (scope: Scope, section: string): string =>
  path`/projects/${scope.project}/domains/${scope.domain}/${section}`;

export const executionLink = (id: NamedId, query: Query = {}): string =>
  withQuery(scopeLink(id, 'executions') + path`/${id.name}`, query);

/** With a version, this is the address that flytekit prints. Without, it leads to the latest. */
export const entityLink = (kind: EntityKind, id: NamedId & { version?: string }): string =>
  id.version
    ? scopeLink(id, kind) + path`/${id.name}/version/${id.version}`
    : scopeLink(id, SECTIONS[kind]) + path`/${id.name}`;

/** Tasks and agents supply addresses, and only these are safe to follow. */
export const isWebUrl = (uri: string): boolean => /^https?:\/\//i.test(uri);
