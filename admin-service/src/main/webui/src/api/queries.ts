// Every read, as options for `useQuery`. A URL is its own cache key.
import type { DescMessage } from '@bufbuild/protobuf';
import { queryOptions } from '@tanstack/react-query';
import { NamedEntityListSchema } from '@/gen/flyteidl/admin/common_pb';
import { DescriptionEntitySchema } from '@/gen/flyteidl/admin/description_entity_pb';
import {
  ExecutionListSchema,
  ExecutionSchema,
  WorkflowExecutionGetDataResponseSchema,
} from '@/gen/flyteidl/admin/execution_pb';
import { LaunchPlanListSchema, LaunchPlanSchema } from '@/gen/flyteidl/admin/launch_plan_pb';
import {
  DynamicNodeWorkflowResponseSchema,
  NodeExecutionGetDataResponseSchema,
} from '@/gen/flyteidl/admin/node_execution_pb';
import { ProjectsSchema } from '@/gen/flyteidl/admin/project_pb';
import { TaskListSchema, TaskSchema } from '@/gen/flyteidl/admin/task_pb';
import { WorkflowListSchema, WorkflowSchema } from '@/gen/flyteidl/admin/workflow_pb';
import { UserInfoResponseSchema } from '@/gen/flyteidl/service/identity_pb';
import {
  ExplainExecutionResponseSchema,
  ListAgentDeploymentsResponseSchema,
  ListClustersResponseSchema,
  ListQueueResponseSchema,
  ListSchedulesResponseSchema,
} from '@/gen/turboprop/v1/api_pb';
import { call, path, type Query, withQuery } from './http';
import type { EntityKind, NamedId, Scope, VersionedId } from './ids';

/** The most rows that admin puts on a page. */
export const LARGEST_PAGE = 10_000;

const NEWEST_FIRST = { 'sort_by.key': 'created_at', 'sort_by.direction': 'DESCENDING' };
const BY_NAME = { 'sort_by.key': 'name', 'sort_by.direction': 'ASCENDING' };

function get<Reply extends DescMessage>(reply: Reply, route: string, query: Query = {}, ...revision: unknown[]) {
  const url = withQuery(route, query);
  return queryOptions({ queryKey: [url, ...revision], queryFn: ({ signal }) => call(reply, url, { signal }) });
}

const unchanging = <Options>(options: Options) => ({
  ...options,
  staleTime: Infinity,
  structuralSharing: false,
  meta: { isUnchanging: true },
});
const polled = <Options>(options: Options) => ({ ...options, refetchInterval: 2000 });

export const inScope = (id: Scope) => path`${id.project}/${id.domain}`;
export const named = (id: NamedId) => path`${id.project}/${id.domain}/${id.name}`;
export const versioned = (id: VersionedId) => path`${id.project}/${id.domain}/${id.name}/${id.version}`;
const ofNode = (id: NamedId, node: string) => named(id) + path`/${node}`;

export const me = () => ({ ...unchanging(get(UserInfoResponseSchema, '/me')), retry: false, retryOnMount: false });
export const projects = () => get(ProjectsSchema, '/api/v1/projects', BY_NAME);

export const executions = (scope: Scope, terms: string[], limit: number) =>
  get(ExecutionListSchema, `/api/v1/executions/${inScope(scope)}`, {
    filters: terms.join('+'),
    limit,
    ...NEWEST_FIRST,
  });
export const execution = (id: NamedId) => get(ExecutionSchema, `/api/v1/executions/${named(id)}`);
export const explanation = (id: NamedId) =>
  get(ExplainExecutionResponseSchema, `/api/turboprop/v1/executions/${named(id)}/explanation`);

// `revision` is any value that changes when the answer does. It also tells apart executions that reuse a name.
export const executionData = (id: NamedId, revision: unknown) =>
  unchanging(get(WorkflowExecutionGetDataResponseSchema, `/api/v1/data/executions/${named(id)}`, {}, revision));
export const nodeData = (id: NamedId, node: string, revision: unknown) =>
  unchanging(get(NodeExecutionGetDataResponseSchema, `/api/v1/data/node_executions/${ofNode(id, node)}`, {}, revision));
export const dynamicGraph = (id: NamedId, node: string, revision: unknown) =>
  unchanging(
    get(
      DynamicNodeWorkflowResponseSchema,
      `/api/v1/node_executions/${ofNode(id, node)}/dynamic_workflow`,
      {},
      revision,
    ),
  );

export const names = (kind: EntityKind, scope: Scope, search: string, limit: number) =>
  get(NamedEntityListSchema, `/api/v1/named_entities/${kind.toUpperCase()}/${inScope(scope)}`, {
    filters: search ? `eq(state,0)+contains(name,${search})` : 'eq(state,0)',
    limit,
    ...BY_NAME,
  });
export const description = (kind: EntityKind, id: VersionedId) => ({
  ...unchanging(get(DescriptionEntitySchema, `/api/v1/description_entities/${kind.toUpperCase()}/${versioned(id)}`)),
  retry: false,
});

export const workflow = (id: VersionedId) => unchanging(get(WorkflowSchema, `/api/v1/workflows/${versioned(id)}`));
export const task = (id: VersionedId) => unchanging(get(TaskSchema, `/api/v1/tasks/${versioned(id)}`));
export const launchPlan = (id: VersionedId) => get(LaunchPlanSchema, `/api/v1/launch_plans/${versioned(id)}`);

export const launchPlansOf = (id: VersionedId) =>
  get(LaunchPlanListSchema, `/api/v1/launch_plans/${inScope(id)}`, {
    filters: `eq(workflow.name,${id.name})+eq(workflow.version,${id.version})`,
    limit: 100,
    ...NEWEST_FIRST,
  });

/** The versions of an entity, newest first. */
export function versions(kind: EntityKind, id: NamedId, limit: number) {
  const url = withQuery(`/api/v1/${kind}s/${named(id)}`, { limit, ...NEWEST_FIRST });
  return queryOptions({
    queryKey: [url],
    queryFn: async ({ signal }) => {
      const fetchers = {
        workflow: async () => (await call(WorkflowListSchema, url, { signal })).workflows,
        task: async () => (await call(TaskListSchema, url, { signal })).tasks,
        launch_plan: async () => (await call(LaunchPlanListSchema, url, { signal })).launchPlans,
      };
      return (await fetchers[kind]()).map(({ id, closure }) => ({
        version: id?.version ?? '',
        createdAt: closure?.createdAt,
        isActive: closure !== undefined && 'state' in closure && Boolean(closure.state),
      }));
    },
  });
}

export const schedules = ({ project, domain }: Scope) =>
  get(ListSchedulesResponseSchema, '/api/turboprop/v1/schedules', { project, domain });
export const queue = (limit: number) => polled(get(ListQueueResponseSchema, '/api/turboprop/v1/queue', { limit }));
export const clusters = () => polled(get(ListClustersResponseSchema, '/api/turboprop/v1/clusters'));
export const agents = () => polled(get(ListAgentDeploymentsResponseSchema, '/api/turboprop/v1/agents'));
