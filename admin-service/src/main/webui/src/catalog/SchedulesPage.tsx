import { useQuery } from '@tanstack/react-query';
import { CalendarClock } from 'lucide-react';
import { Link } from 'react-router';
import * as queries from '@/api/queries';
import type { ScheduleStatus } from '@/gen/turboprop/v1/api_pb';
import { useNamed } from '@/lib/hooks';
import { entityLink, scopeLink, SECTIONS } from '@/lib/links';
import { PageHeader } from '@/ui/layout';
import { DottedName } from '@/ui/names';
import { Empty, Loaded } from '@/ui/states';
import { type Column, Table } from '@/ui/Table';
import { Time } from '@/ui/Time';
import { RecentRuns } from './RecentRuns';
import { scheduleText } from './schedule';

const COLUMNS: Column<ScheduleStatus>[] = [
  {
    title: 'Launch plan',
    wraps: true,
    cell: ({ launchPlan, lastError }) => (
      <>
        {launchPlan && (
          <Link className="row-link" to={entityLink('launch_plan', launchPlan)} aria-label={launchPlan.name}>
            <DottedName name={launchPlan.name} />
          </Link>
        )}
        {lastError && <p className="field-error">{lastError}</p>}
      </>
    ),
  },
  { title: 'Schedule', width: 220, cell: ({ schedule }) => scheduleText(schedule) },
  { title: 'Last tick', width: 110, cell: ({ lastTick }) => <Time at={lastTick} /> },
  { title: 'Next tick', width: 110, cell: ({ nextTick }) => <Time at={nextTick} /> },
  {
    title: 'Recent executions',
    width: 240,
    cell: ({ launchPlan }) => launchPlan && <RecentRuns kind="launch_plan" id={launchPlan} />,
  },
];

export function SchedulesPage() {
  const scope = useNamed();
  const query = useQuery({ ...queries.schedules(scope), refetchInterval: 5000 });
  return (
    <>
      <PageHeader title="Schedules" />
      <div className="scroll">
        <Loaded query={query}>
          {({ schedules }) => (
            <Table columns={COLUMNS} rows={schedules} keyOf={({ launchPlan }) => launchPlan?.name ?? ''}>
              <Empty icon={CalendarClock} title="Nothing is scheduled">
                <p>A schedule runs while the launch plan that has it is active.</p>
                <Link to={scopeLink(scope, SECTIONS.launch_plan)}>Go to the launch plans</Link>
              </Empty>
            </Table>
          )}
        </Loaded>
      </div>
    </>
  );
}
