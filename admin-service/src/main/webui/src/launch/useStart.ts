import { useMutation } from '@tanstack/react-query';
import { useNavigate } from 'react-router';
import type { NamedId } from '@/api/ids';
import type { Literal } from '@/gen/flyteidl/core/literals_pb';
import { executionLink } from '@/lib/links';

/** Starts an execution from a dialog, and goes to its page. */
export function useStart(start: (inputs: Record<string, Literal>) => Promise<NamedId>, onClose: () => void) {
  const navigate = useNavigate();
  return useMutation({
    mutationFn: start,
    onSuccess: (id) => {
      onClose();
      void navigate(executionLink(id));
    },
  });
}
