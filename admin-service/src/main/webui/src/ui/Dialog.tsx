import { useMutation, useQueryClient } from '@tanstack/react-query';
import { type LucideIcon, X } from 'lucide-react';
import { type ReactNode, useId, useLayoutEffect, useRef, useState } from 'react';
import { Button, IconButton } from './buttons';
import { ActionError } from './states';

export function Dialog({ title, onClose, children }: { title: string; onClose: () => void; children: ReactNode }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    // The browser returns the focus to the opener when a dialog is closed, but not when it is removed.
    return () =>
      queueMicrotask(() => opener instanceof HTMLElement && document.activeElement === document.body && opener.focus());
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <h2 id={id} className="truncate">
        {title}
      </h2>
      {children}
      <IconButton icon={X} label="Close" onClick={onClose} />
    </dialog>
  );
}

interface FormProps {
  submit: string;
  tone?: 'primary' | 'danger';
  state: { isPending: boolean; error: Error | null };
  onSubmit: (form: HTMLFormElement) => void;
  onCancel: () => void;
  children: ReactNode;
}

export function DialogForm({ submit, tone = 'primary', state, onSubmit, onCancel, children }: FormProps) {
  return (
    <form
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        if (!state.isPending) onSubmit(event.currentTarget);
      }}
    >
      <div className="dialog-body">{children}</div>
      <ActionError error={state.error} />
      <footer>
        <Button onClick={onCancel}>Cancel</Button>
        <Button type="submit" tone={tone} aria-busy={state.isPending}>
          {submit}
        </Button>
      </footer>
    </form>
  );
}

interface ConfirmProps<Result> {
  verb: string;
  /** The name of the thing to act on. */
  object: string;
  icon?: LucideIcon;
  tone?: 'primary' | 'danger';
  act: (fields: FormData) => Promise<Result>;
  onDone?: (result: Result) => void;
  /** What will happen, and any fields. */
  children: ReactNode;
}

/** A button that asks before it acts, and shows a refusal in the same dialog. */
export function ConfirmButton<Result>({ verb, object, icon, tone, act, onDone, children }: ConfirmProps<Result>) {
  const [isOpen, setOpen] = useState(false);
  const client = useQueryClient();
  const action = useMutation({
    mutationFn: act,
    onSuccess: (result) => {
      setOpen(false);
      onDone?.(result);
      void client.invalidateQueries({ predicate: (query) => query.meta?.isUnchanging !== true });
    },
  });
  const close = () => {
    setOpen(false);
    action.reset();
  };
  return (
    <>
      <Button icon={icon} onClick={() => setOpen(true)}>
        {verb}
      </Button>
      {isOpen && (
        <Dialog title={`${verb} ${object}?`} onClose={close}>
          <DialogForm
            submit={verb}
            tone={tone}
            state={action}
            onSubmit={(form) => action.mutate(new FormData(form))}
            onCancel={close}
          >
            {children}
          </DialogForm>
        </Dialog>
      )}
    </>
  );
}
