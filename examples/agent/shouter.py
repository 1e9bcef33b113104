"""An agent for tasks of the type `shout`."""

from typing import Any

from flyteidl.core.execution_pb2 import TaskExecution
from flytekit.extend.backend import base_connector as base


class Shouter(base.SyncConnectorBase):
    def do(self, inputs: Any, **_: Any) -> base.Resource:
        text = inputs.literals["text"].scalar.primitive.string_value
        return base.Resource(TaskExecution.SUCCEEDED, outputs={"o0": text.upper()})


base.ConnectorRegistry.register(Shouter(task_type_name="shout"))
