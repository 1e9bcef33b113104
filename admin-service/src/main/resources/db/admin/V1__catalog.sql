-- Names sort by code point ("C"), so that lists have one order on every installation.

create table admin.projects (
  id          text collate "C" primary key,
  name        text not null,
  description text not null,
  labels      bytea not null,    -- flyteidl.admin.Labels
  state       integer not null,  -- Project.ProjectState
  created_at  timestamptz not null,
  updated_at  timestamptz not null
);

-- What all versions of one name share.
create table admin.named_entities (
  id            bigint generated always as identity primary key,
  resource_type integer not null,  -- ResourceType
  project       text not null references admin.projects,
  domain        text not null,
  name          text collate "C" not null,
  description   text not null default '',
  state         integer not null,  -- NamedEntityState
  created_at    timestamptz not null default now(),
  updated_at    timestamptz not null default now(),
  unique (resource_type, project, domain, name)
);

-- A row of the next three tables never changes, except for a launch plan's state and updated_at.
create table admin.tasks (
  id                bigint generated always as identity primary key,
  project           text not null,
  domain            text not null,
  name              text collate "C" not null,
  version           text collate "C" not null,
  created_at        timestamptz not null,
  short_description text not null,
  description       bytea,           -- flyteidl.admin.DescriptionEntity
  type              text not null,
  compiled          bytea not null,  -- flyteidl.core.CompiledTask
  unique (project, domain, name, version)
);

create table admin.workflows (
  id                bigint generated always as identity primary key,
  project           text not null,
  domain            text not null,
  name              text collate "C" not null,
  version           text collate "C" not null,
  created_at        timestamptz not null,
  short_description text not null,
  description       bytea,           -- flyteidl.admin.DescriptionEntity
  outline           bytea not null,  -- flyteidl.core.WorkflowTemplate with only interface and metadata
  closure_uri       text not null,   -- of a flyteidl.core.CompiledWorkflowClosure
  closure_size      bigint not null,
  unique (project, domain, name, version)
);

create table admin.launch_plans (
  id            bigint generated always as identity primary key,
  project       text not null,
  domain        text not null,
  name          text collate "C" not null,
  version       text collate "C" not null,
  created_at    timestamptz not null,
  updated_at    timestamptz not null,
  workflow_id   bigint not null references admin.workflows,
  state         integer not null,  -- LaunchPlanState
  schedule_type text not null,     -- NONE, CRON or RATE
  plan          bytea not null,    -- flyteidl.admin.LaunchPlan, without state and times
  unique (project, domain, name, version)
);

create index tasks_by_age on admin.tasks (project, domain, name, created_at, id);
create index workflows_by_age on admin.workflows (project, domain, name, created_at, id);
create index launch_plans_by_age on admin.launch_plans (project, domain, name, created_at, id);
create unique index launch_plans_active on admin.launch_plans (project, domain, name) where state = 1;

-- The other orders and filters that flytekit, flytectl and the console ask for.
create index named_entities_by_state on admin.named_entities (resource_type, project, domain, state, name)
  include (description);
create index named_entities_not_generated on admin.named_entities (resource_type, project, domain, name)
  where not starts_with(name, '.flytegen.');
create index tasks_of_domain on admin.tasks (project, domain, created_at, id);
create index tasks_by_version on admin.tasks (project, domain, version, id);
create index workflows_of_domain on admin.workflows (project, domain, created_at, id);
create index workflows_by_name on admin.workflows (name, project, domain, id) include (version);
create index launch_plans_of_domain on admin.launch_plans (project, domain, created_at, id);
create index launch_plans_of_domain_by_change on admin.launch_plans (project, domain, updated_at, id);
create index launch_plans_by_change on admin.launch_plans (project, domain, name, updated_at, id);
create index launch_plans_by_workflow on admin.launch_plans (workflow_id);
create index launch_plans_active_by_id on admin.launch_plans (project, domain, id) where state = 1;

-- One row for each active launch plan with a schedule, from its activation to its deactivation.
create table admin.schedules (
  id             bigint generated always as identity primary key,
  launch_plan_id bigint not null unique references admin.launch_plans,
  schedule       bytea not null,        -- flyteidl.admin.Schedule
  next_tick      timestamptz not null,  -- the earliest tick that is not yet dealt with
  due_at         timestamptz not null,  -- when a replica may take it up
  failures       integer not null default 0,  -- failed tries in a row
  last_tick      timestamptz,
  last_error     text not null default '',
  resumed_at     timestamptz            -- the first tick after the last ones that were dropped
);

create index schedules_due on admin.schedules (due_at);

-- Matchable attributes. An empty domain or workflow stands for all of them.
create table admin.attributes (
  id            bigint generated always as identity primary key,
  project       text not null references admin.projects,
  domain        text not null,
  workflow      text not null,
  resource_type integer not null,  -- MatchableResource
  attributes    bytea not null,    -- flyteidl.admin.MatchingAttributes
  unique (project, domain, workflow, resource_type)
);

-- The key behind signed URLs. It has one row, which the first replica to start writes.
create table admin.signing_key (
  only_row boolean primary key default true check (only_row),
  secret   bytea not null
);
