import { Compass, FolderOpen } from 'lucide-react';
import { createBrowserRouter, Link, Navigate, type RouteObject, useParams, useRouteError } from 'react-router';
import type { EntityKind } from '@/api/ids';
import { CatalogPage } from '@/catalog/CatalogPage';
import { EntityPage } from '@/catalog/EntityPage';
import { SchedulesPage } from '@/catalog/SchedulesPage';
import { ExecutionPage } from '@/execution/ExecutionPage';
import { ExecutionsPage } from '@/executions/ExecutionsPage';
import { useAddress, useNamed } from '@/lib/hooks';
import { executionLink, scopeLink, SECTIONS } from '@/lib/links';
import { AgentsPage } from '@/platform/AgentsPage';
import { ClustersPage } from '@/platform/ClustersPage';
import { QueuePage } from '@/platform/QueuePage';
import { Empty, Failure, Loaded } from '@/ui/states';
import { useScope } from './scope';
import { Shell } from './Shell';

/** Redirects to a list. It also accepts Flyte's URLs, which give the domain as a query parameter. */
function Home() {
  const { projects, scope } = useScope();
  const { section = 'executions' } = useParams();
  const domain = useAddress().read('domain');
  if (scope) return <Navigate replace to={scopeLink({ ...scope, ...(domain && { domain }) }, section)} />;
  return (
    <Loaded query={projects}>
      {() => (
        <Empty icon={FolderOpen} title="No project to show">
          <p>There is no such project, or you have no role in it.</p>
        </Empty>
      )}
    </Loaded>
  );
}

/** Redirects from the URL in a task's FLYTE_EXECUTION_URL. */
function ToNode() {
  return <Navigate replace to={executionLink(useNamed(), { node: useParams().node })} />;
}

const NoPage = () => (
  <Empty icon={Compass} title="There is no such page">
    <Link to="/">Go to the executions</Link>
  </Empty>
);

function Crash() {
  const error = useRouteError();
  return <Failure error={error instanceof Error ? error : new Error(String(error))} retry={() => location.reload()} />;
}

const catalog = (kind: EntityKind): RouteObject[] => [
  { path: SECTIONS[kind], element: <CatalogPage key={kind} kind={kind} /> },
  ...[SECTIONS[kind], kind].map((section) => ({
    path: `${section}/:name/version?/:version?`,
    element: <EntityPage key={kind} kind={kind} />,
  })),
];

const pages: RouteObject[] = [
  { index: true, Component: Home },
  { path: 'select-project', Component: Home },
  { path: 'projects/:project/:section?', Component: Home },
  {
    path: 'projects/:project/domains/:domain',
    children: [
      { index: true, Component: Home },
      { path: 'executions', Component: ExecutionsPage },
      { path: 'executions/:name/*', Component: ExecutionPage },
      { path: 'executions/:name/nodeId/:node/*', Component: ToNode },
      ...(['workflow', 'task', 'launch_plan'] as const).flatMap(catalog),
      { path: 'schedules', Component: SchedulesPage },
    ],
  },
  { path: 'queue', Component: QueuePage },
  { path: 'clusters', Component: ClustersPage },
  { path: 'agents', Component: AgentsPage },
  { path: '*', Component: NoPage },
];

export const router = createBrowserRouter(
  [{ Component: Shell, children: [{ ErrorBoundary: Crash, children: pages }] }],
  {
    basename: '/console',
  },
);
