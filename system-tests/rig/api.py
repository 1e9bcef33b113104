"""A client for turboprop.v1 that learns the messages from the server's reflection."""

from typing import Any

import grpc
from google.protobuf import json_format
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from rig.processes import PATIENCE

SERVICE = "turboprop.v1.TurbopropService"


class Api:
    """Requests are written as in JSON, and answers are protobuf messages:

    api.call("UpdateCluster", id="east", action="DRAIN").cluster.state
    """

    def __init__(self, endpoint: str, credentials: Any = None) -> None:
        options = [
            ("grpc.max_receive_message_length", -1),
            ("grpc.max_reconnect_backoff_ms", 1000),
        ]
        if credentials:
            self.channel = grpc.secure_channel(endpoint, credentials, options)
        else:
            self.channel = grpc.insecure_channel(endpoint, options)
        self._pool = DescriptorPool(ProtoReflectionDescriptorDatabase(self.channel))
        self._service = self._pool.FindServiceByName(SERVICE)

    def call(self, method: str, /, timeout: float = PATIENCE, **fields: Any) -> Any:
        """The answer or, for a method that streams, an iterator with `cancel()`."""
        descriptor = self._service.methods_by_name[method]
        request = GetMessageClass(descriptor.input_type)()
        json_format.ParseDict(fields, request)
        channel = self.channel
        kind = (
            channel.unary_stream if descriptor.server_streaming else channel.unary_unary
        )
        stub = kind(
            f"/{SERVICE}/{method}",
            request_serializer=type(request).SerializeToString,
            response_deserializer=GetMessageClass(descriptor.output_type).FromString,
        )
        return stub(request, timeout=timeout, wait_for_ready=True)

    def message(self, full_name: str) -> Any:
        """The class of a message that the API refers to, such as a Kafka record's."""
        return GetMessageClass(self._pool.FindMessageTypeByName(full_name))
