asyncapi: 3.0.0
info:
  title: Turboprop's Kafka topics
  version: "1"
  description: |
    Every record is a CloudEvent in binary mode. Its value is the protobuf message that `x-protobuf` names, from the
    package's `sdk/proto`. Delivery is at least once, and in order for each key. `turboprop.transitions` is the public
    contract, which events.md explains. The other topics are described for operators: only Turboprop may write to any.
  license: {name: Apache-2.0}
defaultContentType: application/protobuf

channels:
  transitions:
    address: turboprop.transitions
    description: Each execution's whole story. It carries labels, inputs, outputs, errors and agents' messages.
    messages:
      transition: {$ref: "#/components/messages/transition"}
    bindings:
      kafka: {topicConfiguration: {cleanup.policy: [delete], max.message.bytes: 1048576}}
  executions:
    address: turboprop.{cluster}.executions
    description: From admin to propeller. It carries inputs, launch settings, signals and cached or children's outputs.
    parameters:
      cluster: {$ref: "#/components/parameters/cluster"}
    messages:
      executionEvent: {$ref: "#/components/messages/executionEvent"}
    bindings:
      kafka: {topicConfiguration: {cleanup.policy: [delete], max.message.bytes: 1048576}}
  taskCommands:
    address: turboprop.{cluster}.task-commands
    description: From propeller to the gateway. It carries task templates, inputs and launch settings.
    parameters:
      cluster: {$ref: "#/components/parameters/cluster"}
    messages:
      taskCommand: {$ref: "#/components/messages/taskCommand"}
    bindings:
      kafka: {topicConfiguration: {cleanup.policy: [delete], max.message.bytes: 1048576}}
  taskStatus:
    address: turboprop.{cluster}.task-status
    description: From the gateway to propeller. It carries outputs, errors, log links and agents' messages.
    parameters:
      cluster: {$ref: "#/components/parameters/cluster"}
    messages:
      taskStatus: {$ref: "#/components/messages/taskStatus"}
    bindings:
      kafka: {topicConfiguration: {cleanup.policy: [delete], max.message.bytes: 1048576}}
  clusterStatus:
    address: turboprop.cluster-status
    description: Heartbeats of propellers and gateways, with agents' addresses and health. It carries no user data.
    messages:
      instanceStatus: {$ref: "#/components/messages/instanceStatus"}
    bindings:
      kafka: {partitions: 1, topicConfiguration: {cleanup.policy: [compact, delete]}}

operations:
  tellStory: {action: send, channel: {$ref: "#/channels/transitions"}}
  steerExecution: {action: send, channel: {$ref: "#/channels/executions"}}
  commandTask: {action: send, channel: {$ref: "#/channels/taskCommands"}}
  reportTask: {action: send, channel: {$ref: "#/channels/taskStatus"}}
  beat: {action: send, channel: {$ref: "#/channels/clusterStatus"}}

components:
  parameters:
    cluster: {description: "The cluster's name, which is `default` unless it is set"}

  messages:
    transition:
      summary: One thing that happened in an execution. The type ends with the name of the `kind` that is set.
      x-protobuf: {file: turboprop/v1/transitions.proto, message: turboprop.v1.Transition}
      payload: {$ref: "#/components/schemas/protobuf"}
      bindings: &byExecution
        kafka:
          key:
            description: The execution's project, domain and name.
            type: string
            pattern: ^[^/]+/[^/]+/[^/]+$
      headers:
        type: object
        allOf: [{$ref: "#/components/schemas/cloudEvent"}]
        properties:
          ce_id:
            description: The execution's uid and the transition's number.
            pattern: ^[0-9a-f-]{36}/transition/[1-9][0-9]*(/imposed)?$
          ce_type:
            enum:
              - turboprop.transition.execution_changed
              - turboprop.transition.node_changed
              - turboprop.transition.attempt_changed
              - turboprop.transition.element_changed
              - turboprop.transition.budget_overrun
              - turboprop.transition.status_checked
              - turboprop.transition.child_launch_requested
              - turboprop.transition.child_abort_requested
              - turboprop.transition.launch_plans_requested
              - turboprop.transition.cache_lookup_requested
              - turboprop.transition.cache_write_requested
              - turboprop.transition.signal_requested
              - turboprop.transition.eager_children_abort_requested
    executionEvent:
      summary: An acceptance, an abort, a signal, a status check, or the answer to one of propeller's requests.
      x-protobuf: {file: turboprop/v1/executions.proto, message: turboprop.v1.ExecutionEvent}
      payload: {$ref: "#/components/schemas/protobuf"}
      bindings: *byExecution
      headers:
        type: object
        allOf: [{$ref: "#/components/schemas/cloudEvent"}]
        properties:
          ce_id:
            pattern: ^[0-9a-f-]{36}/(accepted$|abort$|(signal|unset|child|plans|cache|written|eager|check)/)
          ce_type:
            enum:
              - turboprop.execution.accepted
              - turboprop.execution.abort_requested
              - turboprop.execution.signal_set
              - turboprop.execution.child_ended
              - turboprop.execution.launch_plans_resolved
              - turboprop.execution.cache_answered
              - turboprop.execution.signal_unset
              - turboprop.execution.cache_written
              - turboprop.execution.eager_children_ended
              - turboprop.execution.status_check
    taskCommand:
      summary: Launch or abort one attempt, or check those that propeller waits for.
      x-protobuf: {file: turboprop/v1/tasks.proto, message: turboprop.v1.TaskCommand}
      payload: {$ref: "#/components/schemas/protobuf"}
      bindings: *byExecution
      headers:
        type: object
        allOf: [{$ref: "#/components/schemas/cloudEvent"}]
        properties:
          ce_id:
            pattern: ^[0-9a-f-]{36}/(command/[0-9]+$|check/)
          ce_type:
            enum: [turboprop.task_command.launch, turboprop.task_command.abort, turboprop.task_command.check]
    taskStatus:
      summary: All that is known about one attempt.
      x-protobuf: {file: turboprop/v1/tasks.proto, message: turboprop.v1.TaskStatus}
      payload: {$ref: "#/components/schemas/protobuf"}
      bindings: *byExecution
      headers:
        type: object
        allOf: [{$ref: "#/components/schemas/cloudEvent"}]
        properties:
          ce_id:
            pattern: ^[0-9a-f-]{36}/status/.+#[0-9]+/[0-9]+$
          ce_type:
            enum: [turboprop.task_status]
    instanceStatus:
      summary: The heartbeat of one propeller or gateway.
      x-protobuf: {file: turboprop/v1/clusters.proto, message: turboprop.v1.InstanceStatus}
      payload: {$ref: "#/components/schemas/protobuf"}
      bindings:
        kafka:
          key:
            description: The cluster, the service and the instance.
            type: string
            pattern: ^[^/]+/(propeller|gateway)/[^/]+$
      headers:
        type: object
        allOf: [{$ref: "#/components/schemas/cloudEvent"}]
        properties:
          ce_id:
            pattern: /[0-9]+\.[0-9]+$
          ce_type:
            enum: [turboprop.instance_status]

  schemas:
    protobuf: {type: string, format: binary}
    cloudEvent:
      type: object
      required: [ce_specversion, ce_id, ce_type, ce_source, ce_time, ce_subject, ce_schemaversion, content-type]
      additionalProperties: false
      properties:
        ce_specversion: {const: "1.0"}
        ce_id: {type: string, description: Unique. A repeat has the same one.}
        ce_type: {type: string}
        ce_source: {const: /turboprop}
        ce_time:
          type: string
          format: date-time
          pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?Z$
        ce_subject: {type: string, description: The record's key.}
        ce_schemaversion: {const: "1", description: It rises only with a change that breaks a consumer.}
        content-type: {const: application/protobuf}
