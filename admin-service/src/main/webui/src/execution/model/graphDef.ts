// The definition of a graph, indexed for drawing it and for naming its runs.
import { keyOf, type EntityKind, type VersionedId } from '@/api/ids';
import type { CompiledWorkflow, CompiledWorkflowClosure } from '@/gen/flyteidl/core/compiler_pb';
import type { BooleanExpression, Operand } from '@/gen/flyteidl/core/condition_pb';
import type { Node } from '@/gen/flyteidl/core/workflow_pb';
import { shortName } from '@/lib/format';
import { durationText } from '@/values/time';
import { preview, primitiveValue, scalarValue } from '@/values/value';
import { type Run, runOf, type ExecutionModel } from './model';

export type StepKind = 'task' | 'workflow' | 'launch_plan' | 'branch' | 'gate' | 'sleep' | 'map';

export interface Step {
  id: string;
  kind: StepKind;
  label: string;
  node: Node;
  /** The task, workflow or launch plan that it calls. */
  callee?: { kind: EntityKind; id: VersionedId };
  signalId?: string;
  /** For an arm: its branch, and when it is taken. */
  arm?: { branch: string; condition: string };
  isFailureHandler: boolean;
}

export interface GraphDef {
  closure: CompiledWorkflowClosure;
  workflow: CompiledWorkflow;
  /** In dependency order. A dependency that only an arm of a branch has may come later. */
  steps: Map<string, Step>;
}

const COMPARISONS = ['==', '!=', '>', '>=', '<', '<='];

function operandText(operand: Operand | undefined): string {
  const value = operand?.val;
  if (value?.case === 'primitive') return preview(primitiveValue(value.value));
  return value?.case === 'scalar' ? preview(scalarValue(value.value)) : (value?.value ?? '').replace(/^\./, '');
}

export function conditionText(condition: BooleanExpression | undefined, isInner = false): string {
  const expression = condition?.expr;
  if (expression?.case === 'comparison') {
    const { leftValue, operator, rightValue } = expression.value;
    return `${operandText(leftValue)} ${COMPARISONS[operator] ?? '?'} ${operandText(rightValue)}`;
  }
  if (expression?.case !== 'conjunction') return '';
  const { leftExpression, operator, rightExpression } = expression.value;
  const text = [
    conditionText(leftExpression, true),
    ['and', 'or'][operator],
    conditionText(rightExpression, true),
  ].join(' ');
  return isInner ? `(${text})` : text;
}

function describe({ id, target, metadata }: Node): Pick<Step, 'kind' | 'label' | 'callee' | 'signalId'> {
  const calling = (kind: EntityKind, callee: VersionedId | undefined) =>
    callee ? { kind, label: shortName(callee.name), callee: { kind, id: callee } } : { kind, label: id };
  switch (target.case) {
    case 'taskNode':
      return calling('task', target.value.reference.value);
    case 'workflowNode': {
      const { reference } = target.value;
      return calling(reference.case === 'launchplanRef' ? 'launch_plan' : 'workflow', reference.value);
    }
    case 'arrayNode': {
      const inner = target.value.node ? describe(target.value.node) : { label: id };
      // flytekit names the task of a map after the function, with a digest.
      return { ...inner, kind: 'map', label: inner.label.replace(/^map_(.+)_[0-9a-f]{32}(-arraynode)?$/, '$1') };
    }
    case 'gateNode': {
      const { condition } = target.value;
      if (condition.case !== 'sleep') {
        return { kind: 'gate', label: condition.value?.signalId ?? id, signalId: condition.value?.signalId };
      }
      return {
        kind: 'sleep',
        label: `sleep ${condition.value.duration ? durationText(condition.value.duration) : ''}`,
      };
    }
    default:
      return { kind: 'branch', label: metadata?.name || id };
  }
}

function addSteps(
  steps: Map<string, Step>,
  node: Node | undefined,
  isFailureHandler: boolean,
  arm?: Step['arm'],
): void {
  if (!node || node.target.case === undefined) return;
  steps.set(node.id, { id: node.id, node, arm, isFailureHandler, ...describe(node) });
  const block = node.target.case === 'branchNode' ? node.target.value.ifElse : undefined;
  if (!block) return;
  for (const choice of [block.case, ...block.other]) {
    addSteps(steps, choice?.thenNode, isFailureHandler, {
      branch: node.id,
      condition: conditionText(choice?.condition),
    });
  }
  if (block.default.case === 'elseNode') {
    addSteps(steps, block.default.value, isFailureHandler, { branch: node.id, condition: 'else' });
  }
}

const graphDefs = new WeakMap<CompiledWorkflow, GraphDef>();

/** The same workflow always gives the same object. */
export function graphDefOf(closure: CompiledWorkflowClosure, workflow: CompiledWorkflow): GraphDef {
  let graphDef = graphDefs.get(workflow);
  if (!graphDef) {
    const steps = new Map<string, Step>();
    for (const node of workflow.template?.nodes ?? []) addSteps(steps, node, false);
    addSteps(steps, workflow.template?.failureNode, true);
    graphDefs.set(workflow, (graphDef = { closure, workflow, steps }));
  }
  return graphDef;
}

/** Follows a path of nested node ids, and returns the graph inside the last. Arms belong to their branch's graph. */
export function descend(closure: CompiledWorkflowClosure | undefined, specIds: string[]): GraphDef | undefined {
  let graphDef = closure?.primary && graphDefOf(closure, closure.primary);
  for (const specId of specIds) {
    const step = graphDef?.steps.get(specId);
    if (!closure || step?.kind !== 'workflow' || !step.callee) continue;
    const wanted = keyOf(step.callee.id);
    const inner = closure.subWorkflows.find(({ template }) => template?.id && keyOf(template.id) === wanted);
    graphDef = inner && graphDefOf(closure, inner);
  }
  return graphDef;
}

/** A step's run in the graph of `owner`. An arm's run is a child of its branch's run. */
export function findRun(model: ExecutionModel, owner: string, graphDef: GraphDef, step: Step): Run | undefined {
  const branch = step.arm && graphDef.steps.get(step.arm.branch);
  const parent = branch ? findRun(model, owner, graphDef, branch)?.key : owner;
  return parent === undefined ? undefined : runOf(model, parent, step.id);
}
