// From a filled form to the request that launches it.
import { clone, create } from '@bufbuild/protobuf';
import { type ExecutionSpec, ExecutionSpecSchema } from '@/gen/flyteidl/admin/execution_pb';
import type { LaunchPlan } from '@/gen/flyteidl/admin/launch_plan_pb';
import { ExecutionClusterLabelSchema } from '@/gen/flyteidl/admin/matchable_resource_pb';
import type { Task } from '@/gen/flyteidl/admin/task_pb';
import { QualityOfServiceSchema, QualityOfService_Tier as Tier } from '@/gen/flyteidl/core/execution_pb';
import type { Identifier } from '@/gen/flyteidl/core/identifier_pb';
import type { Parameter, Variable } from '@/gen/flyteidl/core/interface_pb';
import type { Literal } from '@/gen/flyteidl/core/literals_pb';
import type { LiteralType } from '@/gen/flyteidl/core/types_pb';
import { sortedEntries } from '@/lib/format';

export interface Input {
  name: string;
  type: LiteralType;
  description: string;
  default?: Literal;
}

/** What the launch form needs of a launch plan or a task. */
export interface Launchable {
  id?: Identifier;
  inputs: Input[];
  fixed: Record<string, Literal>;
}

export const defaultOf = ({ behavior }: Parameter): Literal | undefined =>
  behavior.case === 'default' ? behavior.value : undefined;

// Where a docstring says nothing, flytekit gives the variable's name as its description.
const input = (name: string, variable: Variable | undefined, value?: Literal): Input[] =>
  variable?.type
    ? [
        {
          name,
          type: variable.type,
          description: variable.description === name ? '' : variable.description,
          default: value,
        },
      ]
    : [];

export const ofLaunchPlan = ({ id, spec, closure }: LaunchPlan): Launchable => ({
  id,
  inputs: sortedEntries(closure?.expectedInputs?.parameters ?? {})
    .flatMap(([name, parameter]) => input(name, parameter.var, defaultOf(parameter)))
    .sort((a, b) => Number(a.default !== undefined) - Number(b.default !== undefined)),
  fixed: spec?.fixedInputs?.literals ?? {},
});

export const ofTask = ({ id, closure }: Task): Launchable => ({
  id,
  inputs: sortedEntries(closure?.compiledTask?.template?.interface?.inputs?.variables ?? {}).flatMap(
    ([name, variable]) => input(name, variable),
  ),
  fixed: {},
});

/** An empty field overrides nothing. */
export interface Overrides {
  tier: '' | 'HIGH' | 'MEDIUM' | 'LOW';
  interruptible: '' | 'yes' | 'no';
  clusterLabel: string;
}

export const NO_OVERRIDES: Overrides = { tier: '', interruptible: '', clusterLabel: '' };

/** @param earlier the spec of an execution whose settings are to be kept */
export function specOf(
  launchPlan: Identifier | undefined,
  overrides: Overrides,
  overwriteCache: boolean,
  earlier?: ExecutionSpec,
): ExecutionSpec {
  const spec = earlier ? clone(ExecutionSpecSchema, earlier) : create(ExecutionSpecSchema);
  Object.assign(spec, { launchPlan, overwriteCache, metadata: undefined, inputs: undefined });
  // Admin fills this in with whoever launches.
  if (spec.securityContext?.runAs) spec.securityContext.runAs.executionIdentity = '';
  const { tier, interruptible, clusterLabel } = overrides;
  if (tier)
    spec.qualityOfService = create(QualityOfServiceSchema, { designation: { case: 'tier', value: Tier[tier] } });
  if (interruptible) spec.interruptible = interruptible === 'yes';
  if (clusterLabel) spec.executionClusterLabel = create(ExecutionClusterLabelSchema, { value: clusterLabel });
  return spec;
}
