-- The outermost ancestor that runs the same launch plan or task. Null if that is only the parent.
alter table admin.executions add recursion_head bigint;

create index executions_by_recursion on admin.executions (recursion_head)
  where recursion_head is not null;
