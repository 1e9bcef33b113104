import { useQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import type { Scope } from '@/api/ids';
import * as queries from '@/api/queries';
import { useNamed } from '@/lib/hooks';

const [PROJECT, DOMAIN] = ['turboprop.project', 'turboprop.domain'];

/** The project and domain in the URL, or else the last visited, or else the first that exist. */
export function useScope() {
  const { project, domain } = useNamed();
  const projects = useQuery(queries.projects());
  const all = projects.data?.projects ?? [];
  const isKnown = all.some(({ id }) => id === project) && domain !== '';
  useEffect(() => {
    if (!isKnown) return;
    localStorage.setItem(PROJECT, project);
    localStorage.setItem(DOMAIN, domain);
  }, [isKnown, project, domain]);

  const remembered = <T extends { id: string }>(options: T[], key: string) =>
    options.find(({ id }) => id === localStorage.getItem(key)) ?? options[0];
  const current = project ? all.find(({ id }) => id === project) : remembered(all, PROJECT);
  const domains = current?.domains ?? [];
  const scope: Scope = {
    project: project || (current?.id ?? ''),
    domain: domain || (remembered(domains, DOMAIN)?.id ?? ''),
  };
  return { projects, domains, scope: scope.project && scope.domain ? scope : undefined };
}
