-- The first and last transition that the record lacks. The first is 0 again once the cluster has
-- restated them, and the last stays as a sign that the record may be incomplete.
alter table admin.executions
  add missed_from bigint not null default 0,
  add missed_through bigint not null default 0;

-- Recorded transitions whose request is served apart from the record: it needs the blob store, or
-- is of a kind that only a later release knows.
create table admin.deferred_transitions (
  id           bigint generated always as identity primary key,
  execution_id bigint not null,
  requester    text collate "C",  -- the attempt that waits for the answer, if that is known
  body         bytea not null,    -- turboprop.v1.Transition
  deferred_at  timestamptz not null default now(),
  due_at       timestamptz not null default now(),
  cause        text not null default '',  -- why the last try failed
  unique (execution_id, requester)
);

create index deferred_transitions_by_due on admin.deferred_transitions (due_at);

-- google.protobuf.Struct: the claims of whoever activated the schedule that have a say in roles.
alter table admin.schedules add activator_claims bytea;
