import { useMutation } from '@tanstack/react-query';
import { Check, X } from 'lucide-react';
import { useState } from 'react';
import { setSignal } from '@/api/actions';
import type { Literal } from '@/gen/flyteidl/core/literals_pb';
import type { LiteralType } from '@/gen/flyteidl/core/types_pb';
import { blankDraft, read } from '@/launch/draft';
import { Field } from '@/launch/Field';
import { booleanLiteral } from '@/launch/literal';
import { Button } from '@/ui/buttons';
import { ActionError } from '@/ui/states';
import { useExecutionView } from '../context';
import type { Step } from '../model/graphDef';

function ValueForm({ name, type, send }: { name: string; type: LiteralType; send: (value: Literal) => void }) {
  const [draft, setDraft] = useState(() => blankDraft(type));
  const [isChecked, setChecked] = useState(false);
  return (
    <form
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        setChecked(true);
        const reading = read(type, draft);
        if ('literal' in reading) send(reading.literal);
      }}
    >
      <Field {...{ name, type, draft, isChecked }} onChange={setDraft} />
      <Button type="submit" tone="primary">
        Send
      </Button>
    </form>
  );
}

/** Asks for the approval or the value that a gate waits for. */
export function Gate({ step: { node, signalId = '' } }: { step: Step }) {
  const { id } = useExecutionView();
  const answer = useMutation({ mutationFn: (value: Literal) => setSignal(id, signalId, value) });
  const condition = node.target.case === 'gateNode' ? node.target.value.condition : undefined;
  const type = condition?.case === 'signal' ? condition.value.type : undefined;
  return (
    <fieldset className="gate" data-status="waiting" disabled={answer.isPending || answer.isSuccess}>
      {type ? (
        <ValueForm name={signalId} type={type} send={answer.mutate} />
      ) : (
        <>
          <p>Approve to pass the inputs below on. If you reject them, this node fails.</p>
          <div className="beside">
            <Button tone="primary" icon={Check} onClick={() => answer.mutate(booleanLiteral(true))}>
              Approve
            </Button>
            <Button icon={X} onClick={() => answer.mutate(booleanLiteral(false))}>
              Reject
            </Button>
          </div>
        </>
      )}
      <ActionError error={answer.error} />
    </fieldset>
  );
}
