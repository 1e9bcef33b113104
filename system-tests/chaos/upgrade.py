"""Replaces the last release's replicas with this build's, one by one and under load."""

from chaos.injector import Injector


class Upgrade(Injector):
    def upgrade(self) -> str:
        """Returns once all that it can have touched has ended, so no later fault excuses it."""
        old = [replica for replica in self._stack.running() if replica.release]
        self._chance.shuffle(old)
        self._wait(8, 10)
        for replica in old:
            replica.stop()
            replica.release = None
            replica.come_up()
            self._wait(1, 4)
        rows = self._stack.sql("select name from admin.executions where not ended")
        self._expect_end([name for (name,) in rows], "after the upgrade")
        return ", ".join(map(str, old))
