"""What one call may not do to the others on its connection."""

from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from workflows import control


def test_cancelled_calls_leave_a_watch_on_the_same_connection_alone(sandbox, backend):
    run = backend.start(control.ask, base=1)
    id = {"project": "flytesnacks", "domain": "development", "name": run.name}
    watch = sandbox.api.call("WatchExecution", id=id, execution_only=True)
    next(watch)

    reflection = reflection_pb2_grpc.ServerReflectionStub(sandbox.api.channel)
    request = reflection_pb2.ServerReflectionRequest(
        file_containing_symbol="turboprop.v1.TurbopropService"
    )
    for _ in range(100):
        call = reflection.ServerReflectionInfo(iter([request]))
        next(call)
        call.cancel()

    run.until_signal("bonus")
    backend.remote.set_input("bonus", run.name, 2)
    *_, last = watch
    outputs = last.execution_changed.outputs.inline.literals
    assert outputs["o0"].scalar.primitive.integer == 3
