-- What happened in each execution. A transition is stored once; the rows of nodes, attempts and
-- elements hold what lists filter on, and point at the transitions that say the rest. There are no
-- foreign keys: each would cost a look-up per row, and whoever writes holds the execution's lock.

create table admin.transitions (
  execution_id bigint not null,
  sequence     bigint not null,
  own          boolean not null,  -- a change to the execution's own phase
  body         bytea not null,    -- turboprop.v1.Transition; without `execution` unless `own`
  primary key (execution_id, sequence)
);

create table admin.node_executions (
  execution_id    bigint not null,
  first_sequence  bigint not null,
  last_sequence   bigint not null,
  inputs_sequence bigint,
  created_at      timestamptz not null,
  updated_at      timestamptz not null,
  started_at      timestamptz,
  parent_attempt  integer not null,
  ended           boolean not null,
  node_id         text collate "C" not null,
  parent_node_id  text collate "C" not null,  -- empty at the top level
  phase           text not null,
  cache_status    text not null,
  error_kind      text,
  error_code      text,
  child_name      text,   -- the execution that a launch plan node starts
  graph           bytea,  -- turboprop.v1.BlobRef: a dynamic node's latest compiled graph
  primary key (execution_id, node_id)
) with (fillfactor = 85);

create index node_executions_by_parent
  on admin.node_executions (execution_id, parent_node_id, first_sequence);

create table admin.task_executions (
  execution_id  bigint not null,
  last_sequence bigint not null,
  created_at    timestamptz not null,
  updated_at    timestamptz not null,
  started_at    timestamptz,
  attempt       integer not null,
  reports       integer not null,
  ended         boolean not null,
  node_id       text collate "C" not null,
  phase         text not null,
  task_project  text not null,
  task_domain   text not null,
  task_name     text not null,
  task_version  text not null,
  reasons       bytea not null,  -- flyteidl.admin.TaskExecutionClosure with only `reasons`
  primary key (execution_id, node_id, attempt)
) with (fillfactor = 85);

create table admin.map_elements (
  execution_id  bigint not null,
  last_sequence bigint not null,
  element       integer not null,
  node_id       text collate "C" not null,
  phase         text not null,
  summary       bytea not null,  -- flyteidl.event.ExternalResourceInfo
  primary key (execution_id, node_id, element)
) with (fillfactor = 85);

-- Records of the transitions topic that could not be read or applied.
create table admin.set_aside_transitions (
  kafka_partition integer not null,
  kafka_offset    bigint not null,
  set_aside_at    timestamptz not null default now(),
  cause           text not null,
  value           bytea not null,
  primary key (kafka_partition, kafka_offset)
);

create table admin.cache_entries (
  key        text collate "C" primary key,
  written_at timestamptz not null,
  hit        bytea not null  -- turboprop.v1.CacheAnswered.Hit
);

-- The line for each key's lease, in the order of the tickets. The first in line holds the lease.
create table admin.cache_claims (
  execution_id bigint not null,
  ticket       bigint not null,
  element      integer not null,  -- -1 for a node
  node_id      text collate "C" not null,
  key          text collate "C" not null,
  execution    bytea not null,    -- turboprop.v1.ExecutionRef
  requester    bytea not null,    -- turboprop.v1.AttemptId
  primary key (key, ticket)
);

create index cache_claims_by_claimant on admin.cache_claims (execution_id, node_id, element);

-- Spares the executions that never asked for a lease the search for one to release.
alter table admin.executions add has_claimed boolean not null default false;

create table admin.signals (
  id           bigint generated always as identity,
  execution_id bigint not null references admin.executions on delete cascade,
  created_at   timestamptz not null default now(),
  updated_at   timestamptz not null default now(),
  name         bytea not null,  -- the signal's id exactly, in UTF-8
  digest       bytea not null generated always as (sha256(name)) stored,
  signal_id    text not null,   -- the same, as far as text can hold it
  type         bytea not null,  -- flyteidl.core.LiteralType
  value        bytea,           -- turboprop.v1.Data with one literal, named "value"
  primary key (execution_id, digest)
);
