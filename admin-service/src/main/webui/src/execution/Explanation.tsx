import type { Timestamp } from '@bufbuild/protobuf/wkt';
import { useQuery } from '@tanstack/react-query';
import * as queries from '@/api/queries';
import type { ExplainExecutionResponse } from '@/gen/turboprop/v1/api_pb';
import { count, millis, moment, span } from '@/lib/format';
import { Chips, Facts, Section } from '@/ui/layout';
import { Loaded } from '@/ui/states';
import { Table } from '@/ui/Table';
import { useExecutionView } from './context';

const exactly = (time: Timestamp | undefined) => time && moment(millis(time));

function When({ why }: { why: ExplainExecutionResponse }) {
  const { acceptedAt, admittedAt, deadline, queueingBudget, queuePosition, waitingFor } = why;
  const waited = acceptedAt && admittedAt && `, after ${span(millis(admittedAt) - millis(acceptedAt))}`;
  return (
    <Section title="When">
      <Facts
        facts={[
          ['Accepted', exactly(acceptedAt)],
          [
            'Queueing budget',
            queueingBudget && (millis(queueingBudget) > 0 ? span(millis(queueingBudget)) : 'None: it is due at once'),
          ],
          ['Due', exactly(deadline)],
          ['Admitted', admittedAt && `${exactly(admittedAt) ?? ''}${waited ?? ''}`],
          ['Place in the queue', queuePosition > 0n && count(queuePosition)],
          ['Waits for', waitingFor],
        ]}
      />
    </Section>
  );
}

/** Why an execution runs where, when and how it does. */
export function Explanation() {
  const { id, model } = useExecutionView();
  const query = useQuery({
    ...queries.explanation(id),
    refetchInterval: ({ state }) => !state.data?.admittedAt && model.endedAt === undefined && 2000,
  });
  return (
    <Loaded query={query}>
      {(why) => (
        <div className="sections">
          <When why={why} />
          <Section title="Where">
            <Table
              rows={why.candidates}
              keyOf={({ cluster }) => cluster}
              columns={[
                {
                  title: 'Cluster',
                  width: 220,
                  cell: ({ cluster }) => (
                    <>
                      {cluster} {cluster === why.cluster && <Chips items={['chosen']} />}
                    </>
                  ),
                },
                {
                  title: 'Chance of being chosen',
                  wraps: true,
                  cell: ({ share, excludedBecause }) =>
                    excludedBecause ? `None: ${excludedBecause}` : `${Math.round(share * 100)}%`,
                },
              ]}
            />
          </Section>
          <Section title="How">
            <Table
              rows={why.settings}
              keyOf={({ name }) => name}
              columns={[
                { title: 'Setting', width: 220, wraps: true, cell: ({ name }) => name },
                { title: 'Value', wraps: true, cell: ({ value }) => <span className="mono">{value}</span> },
                { title: 'Comes from', wraps: true, cell: ({ source }) => <span className="muted">{source}</span> },
              ]}
            />
          </Section>
          {why.notes.length > 0 && (
            <Section title="Unlike in a pod">
              <Table
                rows={why.notes}
                keyOf={({ text }) => text}
                columns={[
                  { title: 'Node', width: 220, wraps: true, cell: ({ nodeId }) => nodeId || 'All' },
                  { title: 'Difference', wraps: true, cell: ({ text }) => text },
                ]}
              />
            </Section>
          )}
        </div>
      )}
    </Loaded>
  );
}
