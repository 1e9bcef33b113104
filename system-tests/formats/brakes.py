"""Halts one service at a time between two commits, with locks in its database."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from psycopg import Connection

from formats.world import World
from rig import eventually

# Without these tables a service commits nothing. Admin's API works on without its own.
RECORDER = "admin.transitions"
PROPELLER = "propeller_default.partitions"
GATEWAY = "gateway_default.partitions"


class Brakes:
    def __init__(self, world: World) -> None:
        self._world = world
        self._holders: dict[str, Connection[Any]] = {}

    def close(self) -> None:
        for holder in self._holders.values():
            holder.close()

    def halt(self, table: str) -> None:
        self._holders[table] = self._lock(table)

    def until_waiting(self, table: str, mode: str = "RowShareLock") -> None:
        waiting = (
            f"select 1 from pg_locks where relation = '{table}'::regclass"
            f" and mode = '{mode}' and not granted"
        )
        eventually(lambda: self._world.sql(waiting), f"a wait for {table}")

    def let_one_through(self, table: str) -> None:
        """Locks are granted in order, so the next falls right behind the waiting commit."""
        self.until_waiting(table)
        with ThreadPoolExecutor(1) as pool:
            behind = pool.submit(self._lock, table)
            try:
                self.until_waiting(table, "ExclusiveLock")
            finally:
                self._holders[table].close()
            self._holders[table] = behind.result()

    def keep_outbox(self, schema: str) -> None:
        """From now on its rows stay, as they do until Kafka acknowledges them."""
        self._world.sql(
            "create or replace function public.keep() returns trigger"
            " language plpgsql as 'begin return null; end';"
            f" create trigger keep before delete on {schema}.outbox"
            " for each row execute function public.keep()"
        )

    def _lock(self, table: str) -> Connection[Any]:
        holder = self._world.connect()
        holder.execute(f"lock table {table} in exclusive mode")
        return holder
