-- The first and last transition that the record lacks. The first is 0 again once the cluster has
-- restated them, and the last stays as a sign that the record may be incomplete.
alter table admin.executions
  add missed_from bigint not null default 0,
  add missed_through bigint not null default 0;
