-- The tables of the partition runtime. Propeller and the gateway each have a set, in their own schema.

create table partitions (
  partition int primary key,
  -- Raised by each new owner. A commit under an older epoch is refused.
  epoch bigint not null,
  -- The number of the last commit, so that a commit whose answer was lost can be sent again.
  serial bigint not null default 0,
  -- The next offset to read, by topic.
  offsets jsonb not null default '{}'
) with (fillfactor = 20);

create table entity_rows (
  entity text collate "C" not null,
  name text collate "C" not null,
  value bytea not null,
  primary key (entity, name)
) with (fillfactor = 80);

create table timers (
  entity text collate "C" not null,
  name text collate "C" not null,
  partition int not null,
  due_millis bigint not null,
  primary key (entity, name)
);

-- The entities that need more than their events: busy ones, which a new owner wakes, and tombstones.
create table standings (
  entity text collate "C" primary key,
  partition int not null,
  -- Null while the entity is busy.
  expires_millis bigint
);
create index standings_by_expiry on standings (partition, expires_millis);

-- One row holds the outgoing records of one commit.
create table outbox (
  partition int not null,
  serial bigint not null,
  records bytea not null,
  primary key (partition, serial)
);

create table set_aside (
  topic text not null,
  partition int not null,
  "offset" bigint not null,
  value bytea not null,
  cause text not null,
  at timestamptz not null default now(),
  primary key (topic, partition, "offset")
);

-- Commits one batch in one round trip, so an owner that freezes never holds a lock.
-- Returns the partitions whose epoch is stale; if there are any, nothing is written.
-- Arrays with the same prefix run in parallel. A null value, due time or standing partition deletes.
create function commit_batch(
  p_ids int[], p_epochs bigint[], p_serials bigint[], p_offsets text[],
  p_outgoing bytea[], p_sent_after bigint[], p_sent_through bigint[],
  cleared text[],
  r_entities text[], r_names text[], r_values bytea[],
  t_entities text[], t_names text[], t_partitions int[], t_dues bigint[],
  s_entities text[], s_partitions int[], s_expiries bigint[]
) returns int[] language plpgsql
-- These plans are made once, perhaps while the tables are empty, and must suit them when they are large.
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off
set enable_hashjoin = off set enable_mergejoin = off set jit = off
set search_path = "${flyway:defaultSchema}"
as $$
declare
  stored partitions;
  fenced int[] := '{}';
  repeated boolean := false;
begin
  for i in 1 .. cardinality(p_ids) loop
    select * into stored from partitions where partition = p_ids[i] for no key update;
    if stored.epoch is distinct from p_epochs[i] then
      fenced := fenced || p_ids[i];
    elsif stored.serial >= p_serials[i] then
      repeated := true;
    end if;
  end loop;
  if repeated or cardinality(fenced) > 0 then
    return fenced;
  end if;

  for i in 1 .. cardinality(p_ids) loop
    update partitions set serial = p_serials[i], offsets = p_offsets[i]::jsonb where partition = p_ids[i];
    if p_outgoing[i] is not null then
      insert into outbox values (p_ids[i], p_serials[i], p_outgoing[i]);
    end if;
    if p_sent_through[i] > p_sent_after[i] then
      delete from outbox where partition = p_ids[i] and serial > p_sent_after[i] and serial <= p_sent_through[i];
    end if;
  end loop;

  if cardinality(cleared) > 0 then
    delete from entity_rows where entity = any (cleared);
    delete from timers where entity = any (cleared);
  end if;

  if cardinality(array_remove(r_values, null)) > 0 then
    insert into entity_rows
    select * from unnest(r_entities, r_names, r_values) r (entity, name, value) where r.value is not null
    on conflict (entity, name) do update set value = excluded.value;
  end if;
  if array_position(r_values, null) is not null then
    delete from entity_rows using unnest(r_entities, r_names, r_values) r (entity, name, value)
    where r.value is null and entity_rows.entity = r.entity and entity_rows.name = r.name;
  end if;

  if cardinality(t_entities) > 0 then
    insert into timers
    select * from unnest(t_entities, t_names, t_partitions, t_dues) t (entity, name, partition, due)
    where t.due is not null
    on conflict (entity, name) do update set due_millis = excluded.due_millis;
    delete from timers using unnest(t_entities, t_names, t_dues) t (entity, name, due)
    where t.due is null and timers.entity = t.entity and timers.name = t.name;
  end if;

  if cardinality(array_remove(s_partitions, null)) > 0 then
    insert into standings
    select * from unnest(s_entities, s_partitions, s_expiries) s (entity, partition, expiry)
    where s.partition is not null
    on conflict (entity) do update set expires_millis = excluded.expires_millis;
  end if;
  if array_position(s_partitions, null) is not null then
    delete from standings using unnest(s_entities, s_partitions) s (entity, partition)
    where s.partition is null and standings.entity = s.entity;
  end if;

  return fenced;
end $$;
