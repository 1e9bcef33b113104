import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { flushSync } from 'react-dom';
import { launch, relaunch } from '@/api/actions';
import { keyOf, type Scope } from '@/api/ids';
import type { Execution } from '@/gen/flyteidl/admin/execution_pb';
import type { Literal } from '@/gen/flyteidl/core/literals_pb';
import { DialogForm } from '@/ui/Dialog';
import { SelectField } from '@/ui/inputs';
import { Values } from '@/values/Values';
import { type Draft, draftOf, read } from './draft';
import { Field } from './Field';
import { type Launchable, NO_OVERRIDES, type Overrides, specOf } from './request';
import { useStart } from './useStart';

/** An execution to launch again, with its inputs. */
export interface EarlierExecution {
  execution: Execution;
  inputs: Record<string, Literal>;
}

interface Props {
  scope: Scope;
  launchable: Launchable;
  earlier?: EarlierExecution;
  onClose: () => void;
  /** Shown above the inputs. */
  children: ReactNode;
}

export function LaunchForm({ scope, launchable, earlier, onClose, children }: Props) {
  const [fields, setFields] = useState(() =>
    launchable.inputs.map((input) => ({
      ...input,
      draft: draftOf(input.type, earlier?.inputs[input.name] ?? input.default),
    })),
  );
  const [name, setName] = useState('');
  const [overwriteCache, setOverwriteCache] = useState(false);
  const [overrides, setOverrides] = useState(NO_OVERRIDES);
  const [isChecked, setChecked] = useState(false);
  const override = (key: keyof Overrides) => (value: string) => setOverrides({ ...overrides, [key]: value });
  const edit = (index: number, draft: Draft) =>
    setFields(fields.map((field, i) => (i === index ? { ...field, draft } : field)));

  const start = useStart((literals) => {
    const { id, spec } = earlier?.execution ?? {};
    const isSame =
      spec?.launchPlan &&
      launchable.id &&
      keyOf(spec.launchPlan) === keyOf(launchable.id) &&
      !Object.values(overrides).some(Boolean) &&
      Object.entries(literals).every(([key, literal]) => literal === earlier?.inputs[key]);
    if (id && isSame) return relaunch(id, name, overwriteCache);
    const { project, domain } = scope;
    return launch({
      project,
      domain,
      name,
      inputs: { literals },
      spec: specOf(launchable.id, overrides, overwriteCache, spec),
    });
  }, onClose);

  function submit(form: HTMLFormElement) {
    flushSync(() => setChecked(true));
    const literals = fields.flatMap((field) => {
      const reading = read(field.type, field.draft);
      return 'literal' in reading ? [[field.name, reading.literal] as const] : [];
    });
    if (literals.length === fields.length) start.mutate(Object.fromEntries(literals));
    else form.querySelector<HTMLElement>('[aria-invalid=true]')?.focus();
  }

  const unchanged: [string, string] = ['', earlier ? 'As before' : 'Default'];
  return (
    <DialogForm submit={earlier ? 'Relaunch' : 'Launch'} state={start} onSubmit={submit} onCancel={onClose}>
      {children}
      {fields.map(({ name: input, type, description, draft }, i) => (
        <Field
          key={input}
          name={input}
          {...{ type, description, draft, isChecked }}
          onChange={(next) => edit(i, next)}
        />
      ))}
      {fields.length === 0 && <p className="muted">There are no inputs to give.</p>}
      {Object.keys(launchable.fixed).length > 0 && (
        <Values title="Fixed by the launch plan" literals={launchable.fixed} whenEmpty="" />
      )}
      <details>
        <summary>
          <ChevronRight className="twisty" />
          Options
        </summary>
        <div className="form-grid">
          <label className="field">
            Execution name
            <input
              value={name}
              placeholder="Generated"
              spellCheck={false}
              onChange={(event) => setName(event.target.value.trim())}
            />
          </label>
          <SelectField
            label="Quality of service"
            value={overrides.tier}
            options={[unchanged, ['HIGH', 'High'], ['MEDIUM', 'Medium'], ['LOW', 'Low']]}
            onChange={override('tier')}
          />
          <label className="field">
            Cluster label
            <input
              value={overrides.clusterLabel}
              placeholder={unchanged[1]}
              spellCheck={false}
              onChange={(event) => override('clusterLabel')(event.target.value.trim())}
            />
          </label>
          <SelectField
            label="Interruptible"
            value={overrides.interruptible}
            options={[unchanged, ['yes', 'Yes'], ['no', 'No']]}
            onChange={override('interruptible')}
          />
          <label className="check">
            <input
              type="checkbox"
              checked={overwriteCache}
              onChange={(event) => setOverwriteCache(event.target.checked)}
            />
            Run cached tasks again
          </label>
        </div>
      </details>
    </DialogForm>
  );
}
