// Every call that changes something, or that must not be answered from a cache.
import { create, type DescMessage, type MessageInitShape, toJsonString } from '@bufbuild/protobuf';
import { EmptySchema } from '@bufbuild/protobuf/wkt';
import { ExecutionCreateRequestSchema, ExecutionCreateResponseSchema } from '@/gen/flyteidl/admin/execution_pb';
import { SignalSetRequestSchema } from '@/gen/flyteidl/admin/signal_pb';
import type { Literal } from '@/gen/flyteidl/core/literals_pb';
import {
  CreateDownloadLinkResponseSchema,
  CreateDownloadLocationResponseSchema,
} from '@/gen/flyteidl/service/dataproxy_pb';
import { EvictCacheResponseSchema } from '@/gen/turboprop/v1/api_pb';
import { call, path, withQuery } from './http';
import type { NamedId, VersionedId } from './ids';
import { named, versioned } from './queries';

const json = (method: string, body: object): RequestInit => ({ method, body: JSON.stringify(body) });
const post = <Request extends DescMessage>(schema: Request, request: MessageInitShape<Request>): RequestInit => ({
  method: 'POST',
  body: toJsonString(schema, create(schema, request)),
});
const bare = ({ project, domain, name }: NamedId): NamedId => ({ project, domain, name });

async function start(url: string, request: RequestInit): Promise<NamedId> {
  const { id } = await call(ExecutionCreateResponseSchema, url, request);
  if (!id) throw new Error('The server did not name the new execution.');
  return id;
}

export const launch = (request: MessageInitShape<typeof ExecutionCreateRequestSchema>) =>
  start('/api/v1/executions', post(ExecutionCreateRequestSchema, request));

export const relaunch = (id: NamedId, name: string, overwriteCache: boolean) =>
  start('/api/v1/executions/relaunch', json('POST', { id: bare(id), name, overwriteCache }));

export const recover = (id: NamedId) => start('/api/v1/executions/recover', json('POST', { id: bare(id) }));

export const terminate = (id: NamedId, cause: string) =>
  call(EmptySchema, `/api/v1/executions/${named(id)}`, json('DELETE', { cause }));

export const deleteExecution = (id: NamedId) =>
  call(EmptySchema, `/api/turboprop/v1/executions/${named(id)}`, { method: 'DELETE' });

export const evictCache = (id: NamedId, node: string) =>
  call(EvictCacheResponseSchema, `/api/turboprop/v1/executions/${named(id)}` + path`/cache/${node}`, {
    method: 'DELETE',
  });

export const setSignal = (id: NamedId, signalId: string, value: Literal) =>
  call(
    EmptySchema,
    '/api/v1/signals',
    post(SignalSetRequestSchema, { id: { signalId, executionId: bare(id) }, value }),
  );

export const setLaunchPlanState = (id: VersionedId, state: 'ACTIVE' | 'INACTIVE') =>
  call(
    EmptySchema,
    `/api/v1/launch_plans/${versioned(id)}`,
    json('PUT', { id: { resourceType: 'LAUNCH_PLAN' }, state }),
  );

export const updateCluster = (id: string, action: 'DRAIN' | 'RESUME' | 'ABANDON') =>
  call(EmptySchema, path`/api/turboprop/v1/clusters/${id}`, json('PUT', { action }));

export async function deckUrl(id: NamedId, nodeId: string): Promise<string> {
  const request = { artifactType: 'ARTIFACT_TYPE_DECK', nodeExecutionId: { nodeId, executionId: bare(id) } };
  const reply = await call(CreateDownloadLinkResponseSchema, '/api/v1/dataproxy/artifact_link', json('POST', request));
  return reply.preSignedUrls?.signedUrl[0] ?? '';
}

export async function downloadUrl(uri: string): Promise<string> {
  const url = withQuery('/api/v1/dataproxy/artifact_urn', { native_url: uri });
  return (await call(CreateDownloadLocationResponseSchema, url)).signedUrl;
}
