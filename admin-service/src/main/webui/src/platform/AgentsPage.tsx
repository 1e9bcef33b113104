import { useQuery } from '@tanstack/react-query';
import { Plug } from 'lucide-react';
import * as queries from '@/api/queries';
import {
  type AgentDeployment,
  AgentDeployment_State as State,
  type InstanceStatus,
} from '@/gen/turboprop/v1/clusters_pb';
import { sentenceCase } from '@/lib/format';
import type { Status } from '@/lib/status';
import { Chips, PageHeader } from '@/ui/layout';
import { Empty, Loaded } from '@/ui/states';
import { StatusLabel } from '@/ui/status';
import { type Column, Table } from '@/ui/Table';
import { Time } from '@/ui/Time';

const LOOKS: Record<State, Status> = {
  [State.UNKNOWN]: 'queued',
  [State.HEALTHY]: 'succeeded',
  [State.DEGRADED]: 'waiting',
  [State.UNREACHABLE]: 'failed',
};

const COLUMNS: Column<{ agent: AgentDeployment; gateway: InstanceStatus }>[] = [
  {
    title: 'Health',
    width: 150,
    cell: ({ agent }) => <StatusLabel status={LOOKS[agent.state]} label={sentenceCase(State[agent.state])} />,
  },
  {
    title: 'Agent',
    width: 260,
    wraps: true,
    cell: ({ agent }) => (
      <>
        <strong>{agent.name}</strong>
        <p className="mono muted">{agent.endpoint}</p>
      </>
    ),
  },
  {
    title: 'Task types',
    wraps: true,
    cell: ({ agent }) => (
      <>
        <Chips items={agent.taskTypes.map(({ name, version }) => (version > 0 ? `${name} v${version}` : name))} />
        {agent.lastError && (
          <p className={agent.state === State.UNREACHABLE ? 'field-error' : 'muted'}>{agent.lastError}</p>
        )}
      </>
    ),
  },
  {
    title: 'Seen from',
    width: 160,
    cell: ({ gateway }) => <span title={`Gateway ${gateway.instance}`}>{gateway.cluster}</span>,
  },
  { title: 'Last contact', width: 130, align: 'right', cell: ({ agent }) => <Time at={agent.lastContact} /> },
];

export function AgentsPage() {
  const query = useQuery(queries.agents());
  return (
    <>
      <PageHeader title="Agents" />
      <div className="scroll">
        <Loaded query={query}>
          {({ gateways }) => {
            const rows = gateways.flatMap((gateway) => gateway.agents.map((agent) => ({ agent, gateway })));
            return (
              <Table
                columns={COLUMNS}
                rows={rows}
                keyOf={({ agent, gateway }) => `${gateway.cluster} ${gateway.instance} ${agent.name}`}
              >
                <Empty icon={Plug} title={gateways.length > 0 ? 'No agents are configured' : 'No gateway is running'}>
                  <p>Gateways report the agents that their configuration names under</p>
                  <code>plugins.agent-service</code>
                </Empty>
              </Table>
            );
          }}
        </Loaded>
      </div>
    </>
  );
}
