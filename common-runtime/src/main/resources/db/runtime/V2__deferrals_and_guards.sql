-- Records that were read, and wait for their entity while the partition carries on.
create table deferred (
  partition int not null,
  -- The commit that stored the record, and its place in that commit.
  serial bigint not null,
  position int not null,
  entity text collate "C" not null,
  topic text not null,
  "offset" bigint not null,
  key text not null,
  value bytea not null,
  primary key (partition, serial, position)
);

-- A build that knows only the first format raises the epoch alone. So while it still runs beside
-- newer ones, it cannot claim a partition whose state they may have changed.
alter table partitions
  add column guarded_epoch bigint,
  add constraint only_a_newer_turboprop_can_claim_this_partition check (guarded_epoch = epoch);

-- An owner numbers its commits without gaps, so a gap means that the database has lost some,
-- as it does when an asynchronous standby is promoted.
create function refuse_gap() returns trigger language plpgsql as $$
begin
  raise 'Commits % to % of partition % are lost', old.serial + 1, new.serial - 1, new.partition
    using errcode = 'TP001';
end $$;

create trigger commits_have_no_gap before update on partitions for each row
  when (new.serial > old.serial + 1 and new.epoch = old.epoch) execute function refuse_gap();
