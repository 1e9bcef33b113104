-- What the multiplied record looks like. `bench.size` has been filled in.

-- Evenly spread over [0, 1), and the same in every run.
create function bench.chance(n bigint, salt bigint) returns float8 language sql immutable
  return (hashint8extended(n, salt) & 1073741823)::float8 / 1073741824;

-- Eight names in ten are in one project and domain.
create table bench.names as
select i,
  case when i % 10 = 9 then 'team-' || i / 10 % 10 else 'flytesnacks' end as project,
  case when i % 10 = 8 then 'production' else 'development' end as domain,
  'pipelines.' || coalesce(
    (array['busy', 'retired', 'seldom'])[i + 1],
    (array['ingest', 'train', 'report', 'score', 'export', 'audit', 'clean'])[1 + i % 7] || '_' || i
  ) as name
from bench.size, generate_series(0, names - 1) i;

-- Each name has a version, and a few names have most of the others.
create table bench.versions as
select k, names.*, left(md5('version' || k), 22) as version,
  now() - (workflows - k) * interval '10 minutes' as created_at,
  row_number() over (partition by i order by k) - 1 as ordinal,
  count(*) over (partition by i) as siblings
from bench.size
  cross join generate_series(0, workflows - 1) k
  join bench.names on i = case when k < size.names then k else floor(size.names * bench.chance(k, 1) ^ 3)::int end;

-- One execution every 30 seconds. What is unfinished or very rare does not grow with the history.
create table bench.runs as
with drawn as (
  select n, executions, floor(names * bench.chance(n, 2) ^ 4)::int as pick,
    bench.chance(n, 3) as outcome, bench.chance(n, 4) as origin
  from bench.size, generate_series(1, executions) n),
placed as (
  select *, case
    when n <= 20 then 2
    when pick = 2 or pick = 1 and n > executions / 2 then 0
    else pick end as i
  from drawn)
select n, 1000 + n as id, project, domain, name as workflow, version,
  'a' || left(md5('execution' || n), 19) as name,
  now() - (executions - n) * interval '30 seconds' as created_at,
  case
    when n > executions - 60 then 'QUEUED'
    when n > executions - 260 or n <= 5 then 'RUNNING'
    when n <= 10 then 'TIMED_OUT'
    when outcome < 0.90 then 'SUCCEEDED'
    when outcome < 0.98 then 'FAILED'
    else 'ABORTED' end as phase,
  case
    when n between 11 and 15 then 5  -- RECOVERED
    when origin < 0.55 then 1        -- SCHEDULED
    when origin < 0.85 then 0        -- MANUAL
    when origin < 0.99 then 4        -- CHILD_WORKFLOW
    else 3 end as mode,              -- RELAUNCH
  (n > 20 and n <= executions / 2 and bench.chance(n, 5) < 0.02)::int as state,
  n > 20 and bench.chance(n, 6) < 0.05 as is_task,
  'user' || floor(50 * bench.chance(n, 7) ^ 2) as principal,
  (1e9 * 3600 * bench.chance(n, 8) ^ 4)::bigint as duration
from placed
  join (select i, siblings from bench.versions where ordinal = 0) counted using (i)
  join bench.versions v using (i)
where v.ordinal = (n - 1)::bigint * counted.siblings / executions
order by n;

create view bench.labels as
select id, 'team' as key, 'team' || floor(10 * bench.chance(n, 9)) as value
from bench.runs where bench.chance(n, 10) < 0.5
union all
select id, 'eager-exec', 'parent' || (executions - n) / 100 from bench.runs, bench.size where n % 10 = 0
union all
select id, 'incident', 'outage' from bench.runs where n <= 20;

analyze bench.size, bench.names, bench.versions, bench.runs;
