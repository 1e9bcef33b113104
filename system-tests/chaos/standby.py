"""A real streaming standby of the stack's PostgreSQL, which replicates asynchronously."""

import shutil
from contextlib import suppress
from pathlib import Path

from chaos.backing import Postgres
from chaos.links import HOST, Link
from rig import eventually


def follow(primary: Postgres, standby: Postgres, link: Link) -> None:
    """Starts `standby` on a base backup, and has it stream through `link`."""
    slot = standby.folder.name.replace("-", "_")
    with primary.connect() as session:
        session.execute("select pg_create_physical_replication_slot(%s, true)", [slot])
        session.execute("select pg_backup_start('standby', true)")
        _copy(primary.home, standby.home)
        stop = "select labelfile from pg_backup_stop(false)"
        ((label,),) = session.execute(stop).fetchall()
    data = standby.home / "data"
    (data / "backup_label").write_text(label)
    (data / "standby.signal").touch()
    source = f"host={HOST} port={link.port} user=turboprop password={primary.password}"
    (data / "postgresql.auto.conf").write_text(
        f"primary_conninfo = '{source}'\nprimary_slot_name = '{slot}'\n"
    )
    standby.start()


def catch_up(primary: Postgres, standby: Postgres) -> None:
    """Returns when the standby has all that was committed before the call."""
    ((place,),) = primary.sql("select pg_current_wal_flush_lsn()::text")
    question = f"select pg_last_wal_replay_lsn() >= '{place}'"
    eventually(lambda: standby.sql(question)[0][0], "the standby to catch up")


def promote(standby: Postgres) -> None:
    if not standby.sql("select pg_promote(true, 120)")[0][0]:
        raise TimeoutError("gave up waiting for the standby's promotion")


def _copy(source: Path, target: Path) -> None:
    """As pg_basebackup would, which the package lacks. The log comes by streaming."""

    def left_out(folder: str, names: list[str]) -> list[str]:
        if Path(folder).name in ("pg_wal", "pg_replslot"):
            return names
        return ["port", "server.log", "postmaster.pid", "postmaster.opts"]

    def copy_if_there(file: str, copy: str) -> None:
        with suppress(FileNotFoundError):
            shutil.copy(file, copy)

    shutil.copytree(source, target, ignore=left_out, copy_function=copy_if_there)
