import { type KeyboardEvent, useId, useState } from 'react';

interface Options {
  size: number;
  initial: number;
  /** How many items one press of the up or down arrow passes. */
  perRow?: number;
  reveal: (index: number) => void;
  choose: (index: number) => void;
}

/** The keyboard cursor of a long list that is only partly drawn. The list holds the focus, not its items. */
export function useCursor({ size, initial, perRow = 1, reveal, choose }: Options) {
  const id = useId();
  const [wanted, moveTo] = useState(initial);
  const within = (i: number) => Math.max(0, Math.min(size - 1, i));
  const index = within(wanted);

  function onKeyDown(event: KeyboardEvent): void {
    const steps: Record<string, number> = {
      ArrowUp: -perRow,
      ArrowDown: perRow,
      PageUp: -10 * perRow,
      PageDown: 10 * perRow,
      Home: -size,
      End: size,
      ...(perRow > 1 && { ArrowLeft: -1, ArrowRight: 1 }),
    };
    const step = steps[event.key];
    if (step !== undefined) {
      moveTo(within(index + step));
      reveal(within(index + step));
    } else if (event.key === 'Enter' || event.key === ' ') {
      choose(index);
    } else {
      return;
    }
    event.preventDefault();
  }

  return {
    index,
    list: { tabIndex: 0, 'aria-activedescendant': `${id}${index}`, onKeyDown },
    item: (i: number) => ({
      id: `${id}${i}`,
      'data-cursor': i === index || undefined,
      onClick: () => {
        moveTo(i);
        choose(i);
      },
    }),
  };
}
