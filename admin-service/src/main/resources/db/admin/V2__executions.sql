-- One row per execution. Whoever locks several rows locks them in the order of their ids.
create table admin.executions (
  id               bigint generated always as identity primary key,
  uid              text not null unique,
  project          text not null,
  domain           text not null,
  name             text not null,

  -- Written at the launch, and never again.
  created_at       timestamptz not null,
  mode             integer not null,  -- ExecutionMetadata.ExecutionMode
  principal        text not null,
  launch_entity    text not null,     -- 'launch_plan' or 'task': what the next four columns name
  launch_project   text not null,
  launch_domain    text not null,
  launch_name      text not null,
  launch_version   text not null,
  workflow_project text not null,
  workflow_domain  text not null,
  workflow_name    text not null,
  workflow_version text not null,
  spec             bytea not null,    -- flyteidl.admin.ExecutionSpec, without inputs and cluster
  notifications    bytea not null,    -- flyteidl.admin.NotificationList: the effective ones
  inputs           bytea not null,    -- turboprop.v1.Data, with defaults and fixed inputs
  user_inputs      bytea,             -- turboprop.v1.Data; null if they equal `inputs`
  parent_id        bigint,
  reply_to         bytea,             -- turboprop.state.v1.ReplyTo, if a parent's node waits for it
  deadline         timestamptz not null,
  takes_place      boolean not null,  -- counts towards its cluster's and its project's limits

  -- Written by admission.
  launch           bytea not null,    -- turboprop.state.v1.Launch
  lane             bytea,             -- turboprop.state.v1.Demand while it waits, and null otherwise
  cluster          text not null,     -- empty until it is placed
  admitted_at      timestamptz,
  own_sequence     bigint not null default 0,  -- the last transition number that admin gave out

  -- What the transitions have said. Terminate also sets ABORTING, the cause and the principal.
  last_sequence    bigint not null default 0,
  phase            text not null,     -- the name of a WorkflowExecution.Phase
  ended            boolean not null
                     generated always as (phase in ('SUCCEEDED', 'FAILED', 'ABORTED', 'TIMED_OUT')) stored,
  updated_at       timestamptz not null,
  started_at       timestamptz,
  duration         bigint,            -- nanoseconds
  outputs          bytea,             -- turboprop.v1.Data
  error            bytea,             -- flyteidl.core.ExecutionError
  error_kind       text,
  error_code       text,
  abort_cause      text,
  abort_principal  text,

  state            integer not null default 0,  -- ExecutionState
  state_changed_at timestamptz,
  state_principal  text,

  unique (project, domain, name)
) with (fillfactor = 85);

-- Until the statistics know of a project, any index that starts with it looks as good as the right one.
alter table admin.executions set (autovacuum_analyze_scale_factor = 0.01);

-- Lists pick their page from these. The included columns let the usual filters skip the table.
create index executions_by_age on admin.executions (project, domain, created_at, id)
  include (state, name);
create index executions_by_kind on admin.executions (project, domain, phase, mode, state, created_at, id);
create index executions_by_launch on admin.executions (project, domain, launch_name, created_at, id)
  include (mode, state, phase, launch_entity);
create index executions_by_workflow on admin.executions (project, domain, workflow_name, created_at, id)
  include (mode, state, phase);

-- Admission reads only these, so its cost does not grow with the history.
create index executions_unfinished on admin.executions (launch_name) where not ended;
create index executions_running on admin.executions (cluster) where not ended and cluster <> '';
create index executions_waiting on admin.executions (lane, deadline, id) where lane is not null;
create index executions_unannounced on admin.executions (id) where lane is not null and own_sequence = 0;

-- An execution's labels, and its tags with an empty value.
create table admin.execution_tags (
  execution_id bigint not null references admin.executions on delete cascade,
  key          text not null,
  value        text not null,
  primary key (execution_id, key)
);

create index execution_tags_by_value on admin.execution_tags (key, value, execution_id);

-- What an operator has ordered. A cluster without a row takes work.
create table admin.cluster_orders (
  cluster  text primary key,
  standing text not null check (standing in ('DRAINING', 'ABANDONED'))
);

-- Records that were committed and may not have reached Kafka. Any replica sends those that are due.
create table admin.outbox (
  id      bigint generated always as identity primary key,
  due_at  timestamptz not null default clock_timestamp() + interval '3 seconds',
  records bytea not null  -- turboprop.state.v1.OutgoingBatch
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
