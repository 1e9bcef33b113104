import type { UseQueryResult } from '@tanstack/react-query';
import { CloudOff, Lock, type LucideIcon, SearchX, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { ApiError, signInUrl } from '@/api/http';
import { Button } from './buttons';

export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading() {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

const FAILURES: Record<number, [LucideIcon, string]> = {
  0: [CloudOff, 'No connection'],
  401: [Lock, 'You are not signed in'],
  403: [Lock, 'You do not have access'],
  404: [SearchX, 'Not found'],
};

export function Failure({ error, retry }: { error: Error; retry?: () => void }) {
  const status = error instanceof ApiError ? error.status : 500;
  const [icon, title] = FAILURES[status] ?? [TriangleAlert, 'Something went wrong'];
  return (
    <div role="alert">
      <Empty icon={icon} title={title}>
        <p>{error.message}</p>
        {status === 401 ? <a href={signInUrl()}>Sign in</a> : retry && <Button onClick={retry}>Try again</Button>}
      </Empty>
    </div>
  );
}

/** Shows a query's answer, or why there is none. An answer that can no longer be refreshed stays, with a warning. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  if (query.data === undefined) {
    return query.error ? <Failure error={query.error} retry={() => void query.refetch()} /> : <Loading />;
  }
  return (
    <>
      {query.error && <Outdated error={query.error} />}
      {children(query.data)}
    </>
  );
}

export const Outdated = ({ error }: { error: Error }) => (
  <Notice tone="waiting" icon={CloudOff}>
    This may be out of date. {error.message}
  </Notice>
);

interface NoticeProps {
  tone: 'failed' | 'waiting' | 'queued';
  icon: LucideIcon;
  actions?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone, icon: Icon, actions, children }: NoticeProps) {
  return (
    <div className="notice" data-status={tone} role={tone === 'failed' ? 'alert' : 'status'}>
      <Icon />
      <div className="notice-text">{children}</div>
      {actions}
    </div>
  );
}

export const ActionError = ({ error }: { error: Error | null }) =>
  error && (
    <Notice tone="failed" icon={TriangleAlert}>
      {error.message}
    </Notice>
  );
