import { ResourceType } from '@/gen/flyteidl/core/identifier_pb';

export interface Scope {
  project: string;
  domain: string;
}

/** An execution, or all versions of a task, workflow or launch plan. */
export interface NamedId extends Scope {
  name: string;
}

export interface VersionedId extends NamedId {
  version: string;
}

export type EntityKind = 'workflow' | 'task' | 'launch_plan';

/** Whether an execution was launched from a task or from a launch plan. */
export const launchedKind = (id: { resourceType: ResourceType }): 'task' | 'launch_plan' =>
  id.resourceType === ResourceType.TASK ? 'task' : 'launch_plan';

export const keyOf = ({ project, domain, name, version }: VersionedId): string =>
  JSON.stringify([project, domain, name, version]);
