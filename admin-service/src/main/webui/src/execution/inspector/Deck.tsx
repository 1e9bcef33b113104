import { useQuery } from '@tanstack/react-query';
import { deckUrl } from '@/api/actions';
import { ExternalLink } from '@/ui/layout';
import { Loaded } from '@/ui/states';
import { useExecutionView } from '../context';
import type { Run } from '../model/model';

/** A deck is a user's HTML. Without `allow-same-origin`, its scripts reach neither this page nor the API. */
export function Deck({ run }: { run: Run }) {
  const { id } = useExecutionView();
  const query = useQuery({
    queryKey: ['deck', id, run.nodeId, run.deckUri, run.status],
    queryFn: () => deckUrl(id, run.nodeId),
    staleTime: 'static',
    gcTime: 0,
  });
  return (
    <Loaded query={query}>
      {(url) => (
        <>
          <div className="toolbar">
            <ExternalLink href={url}>Open in a new tab</ExternalLink>
          </div>
          <iframe
            className="deck"
            title="Deck"
            src={url}
            sandbox="allow-scripts allow-popups allow-downloads"
            referrerPolicy="no-referrer"
          />
        </>
      )}
    </Loaded>
  );
}
