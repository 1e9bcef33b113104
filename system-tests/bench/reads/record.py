"""Multiplies the original rows into a record of the shape in shape.sql.

A copy differs from its original in the columns that lists use. The messages inside it
are the original's, so they have a real size but name the original.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg
from flyteidl.admin.schedule_pb2 import Schedule

from rig import Sandbox

SCHEDULES = 50
DETAILS = (
    "transitions",
    "node_executions",
    "task_executions",
    "map_elements",
    "signals",
)


@dataclass(frozen=True)
class Size:
    executions: int
    workflows: int
    versions_per_name: int
    detailed_every: int


class Record:
    def __init__(self, sandbox: Sandbox, size: Size) -> None:
        self._folder = sandbox.data / "postgres"
        self._size = size

    def sql(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        """Runs without checking foreign keys."""
        with psycopg.connect(
            host="127.0.0.1",
            port=(self._folder / "port").read_text().strip(),
            user="turboprop",
            password=(self._folder / "password").read_text().strip(),
            dbname="postgres",
            options="-c session_replication_role=replica"
            " -c work_mem=256MB -c maintenance_work_mem=256MB -c jit=off",
            autocommit=True,
        ) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else []

    def multiply(self) -> None:
        """Leaves the tables vacuumed and analysed, as autovacuum would in time."""
        size = self._size
        self.sql("alter system set max_wal_size = '4GB'")
        self.sql("select pg_reload_conf()")
        self.sql(
            f"""create schema bench;
            create table bench.size as select {size.executions} as executions,
              {size.workflows} as workflows,
              {size.workflows // size.versions_per_name} as names"""
        )
        self.sql(Path(__file__).with_name("shape.sql").read_text())
        parts = (self._executions, self._catalog, self._details, self._labels)
        with ThreadPoolExecutor(2) as pool:
            for part in [pool.submit(part) for part in parts]:
                part.result()
        self.sql("vacuum analyze")
        self.sql("checkpoint")

    def executions(self, phase: str, count: int) -> Sequence[str]:
        """Names from all over the busy domain's record, of executions that have nodes."""
        rows = self.sql(
            """select name from bench.runs
            where (project, domain, phase) = ('flytesnacks', 'development', %s)
              and n %% %s = 0 order by name limit %s""",
            *(phase, self._size.detailed_every, count),
        )
        return [name for (name,) in rows]

    def workflows(self, count: int) -> Sequence[tuple[str, str]]:
        """Names and versions from all over the busy domain's catalog."""
        rows = self.sql(
            """select name, version from bench.versions
            where (project, domain) = ('flytesnacks', 'development')
            order by version limit %s""",
            count,
        )
        return [(name, version) for name, version in rows]

    def _copy(self, table: str, source: str, /, **changed: str) -> None:
        """Inserts a row for each of `source`, which calls the original `o`."""
        stored = self.sql(
            """select column_name from information_schema.columns
            where (table_schema, table_name, is_generated, is_identity)
              = ('admin', %s, 'NEVER', 'NO')""",
            table,
        )
        columns = {name: f"o.{name}" for (name,) in stored} | changed
        self.sql(
            f"insert into admin.{table} ({', '.join(columns)}) overriding system value"
            f" select {', '.join(columns.values())} from {source}"
        )

    def _catalog(self) -> None:
        self._copy(
            "projects",
            """(select distinct project from bench.names) p, admin.projects o
            where o.id = 'flytesnacks' and p.project <> o.id""",
            id="p.project",
            name="p.project",
        )
        same = {key: f"v.{key}" for key in ("project", "domain", "name", "version")}
        same |= {"id": "1000 + v.k", "created_at": "v.created_at"}
        flow = "o where o.name = 'flows.succeeds'"
        self._copy("workflows", f"bench.versions v, admin.workflows {flow}", **same)
        self._copy(
            "launch_plans",
            f"bench.versions v, admin.launch_plans {flow}",
            **same,
            updated_at="v.created_at",
            workflow_id="1000 + v.k",
            state=f"(ordinal = siblings - 1 and (i % 3 = 0 or i < {SCHEDULES}))::int",
        )
        self._copy(
            "tasks",
            """bench.versions v, generate_series(0, 1) step, admin.tasks o
            where o.name = 'flows.increment'""",
            **same
            | {"id": "1000 + 2 * v.k + step", "name": "v.name || '_step' || step"},
        )
        self.sql(
            """insert into admin.named_entities (resource_type, project, domain, name, state)
            select type, project, domain, prefix || name || suffix, state
            from bench.names, (values
              (1, '', '_step0', 0), (1, '', '_step1', 0), (2, '', '', 0), (3, '', '', 0),
              (2, '.flytegen.', '_step0', 2)) kinds (type, prefix, suffix, state)"""
        )
        yearly = Schedule(cron_schedule={"schedule": "0 0 1 1 *"})
        self.sql(
            """insert into admin.schedules (launch_plan_id, schedule, next_tick, due_at)
            select 1000 + k, %s, now() + interval '1 year', now() + interval '1 year'
            from bench.versions where ordinal = siblings - 1 and i < %s""",
            *(yearly.SerializeToString(), SCHEDULES),
        )

    def _executions(self) -> None:
        same = ("id", "project", "domain", "name", "created_at", "phase", "mode")
        named = {
            f"{entity}_{part}": f"r.{part}"
            for entity in ("launch", "workflow")
            for part in ("project", "domain", "version")
        }
        self._copy(
            "executions",
            f"bench.runs r {original('o')} order by r.id",
            **{column: f"r.{column}" for column in (*same, "state", "principal")},
            **named,
            uid="md5(r.name)",
            launch_entity="case when is_task then 'task' else 'launch_plan' end",
            launch_name="r.workflow || case when is_task then '_step0' else '' end",
            workflow_name="case when is_task then '.flytegen.' || r.workflow || '_step0'"
            " else r.workflow end",
            started_at="r.created_at + (o.started_at - o.created_at)",
            updated_at="r.created_at + (o.updated_at - o.created_at)",
            duration="case when o.ended then r.duration end",
            # So that neither admission nor retention takes the copies up.
            lane="null",
            scanned_whole="true",
        )

    def _details(self) -> None:
        for table in DETAILS:
            self._copy(
                table,
                f"""bench.runs r {original("x")}
                join admin.{table} o on o.execution_id = x.id
                where r.n % {self._size.detailed_every} = 0 order by r.id""",
                execution_id="r.id",
            )

    def _labels(self) -> None:
        self.sql(
            "insert into admin.execution_tags select * from bench.labels order by id"
        )


def original(alias: str) -> str:
    """Joins each run `r` to the execution that it copies."""
    return f"""join admin.executions {alias} on {alias}.id < 1000 and {alias}.name =
        case r.phase when 'TIMED_OUT' then 'failed' else lower(r.phase) end"""
