"""The database as one SQL script. The package's PostgreSQL comes without `pg_dump`."""

from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from psycopg import Connection

from rig.package import LAUNCHER, built

# Each schema's folder of migrations.
SCHEMAS = {
    "admin": "admin",
    "propeller_default": "runtime",
    "gateway_default": "runtime",
}

_HISTORY = """create table flyway_schema_history (
  installed_rank integer constraint flyway_schema_history_pk primary key,
  version varchar(50), description varchar(200) not null, type varchar(20) not null,
  script varchar(1000) not null, checksum integer, installed_by varchar(100) not null,
  installed_on timestamp not null default now(), execution_time integer not null,
  success boolean not null
);"""


def migrations(folder: str) -> dict[int, str]:
    """By version, as the package has them."""
    found = {}
    for jar in (built(LAUNCHER, "package").parents[1] / "lib").rglob("*turboprop*.jar"):
        with ZipFile(jar) as archive:
            for name in archive.namelist():
                if name.startswith(f"db/{folder}/V"):
                    version = name.removeprefix(f"db/{folder}/V").split("__")[0]
                    found[int(version)] = archive.read(name).decode()
    return dict(sorted(found.items()))


def format_name() -> str:
    """Every change of a stored format comes with a migration, so those name the format."""
    folders = sorted(set(SCHEMAS.values()))
    return "-".join(f"{folder}{max(migrations(folder))}" for folder in folders)


def dump(connection: Connection[Any]) -> str:
    connection.execute("set transaction isolation level repeatable read")
    # With this, tables can be filled in any order.
    lines = ["set session_replication_role = replica;"]
    for schema, folder in SCHEMAS.items():
        lines += [f"create schema {schema};", f"set search_path = {schema};", _HISTORY]
        for script in migrations(folder).values():
            lines.append(script.replace("${flyway:defaultSchema}", schema))
        lines += _contents(connection, schema)
    return "\n".join(lines) + "\n"


def _contents(connection: Connection[Any], schema: str) -> Iterator[str]:
    tables = connection.execute(
        "select table_name, array_agg(quote_ident(column_name) order by ordinal_position)"
        " from information_schema.columns where table_schema = %s"
        " and is_generated = 'NEVER' group by 1 order by 1",
        [schema],
    )
    for table, columns in tables.fetchall():
        cells = ", ".join(f"quote_nullable({column}::text)" for column in columns)
        query = f"select concat_ws(', ', {cells}) from {schema}.{table} t order by t"
        if rows := [f"({row})" for (row,) in connection.execute(query)]:
            yield f"insert into {table} ({', '.join(columns)}) overriding system value values"
            yield ",\n".join(rows) + ";"
    sequences = connection.execute(
        "select sequencename, last_value from pg_sequences"
        " where schemaname = %s and last_value is not null order by 1",
        [schema],
    )
    for name, value in sequences:
        yield f"select setval('{name}', {value});"
