# Prometheus alert rules. docs/operating/monitoring.md says what to do about each.
groups:
  - name: turboprop
    rules:
      - alert: TurbopropAdminAbsent
        expr: absent(turboprop_admin_queue_executions)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No admin is being scraped"

      - alert: TurbopropClusterDown
        expr: min by (cluster) (turboprop_admin_cluster_state{state="down"}) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Cluster {{ $labels.cluster }} has no live propeller or gateway"

      # A gauge that cannot be read is NaN, the one value that differs from itself.
      - alert: TurbopropBackingUnreachable
        expr: count by (service) (turboprop_consumer_lag_records != turboprop_consumer_lag_records)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.service }} gets no answer from Kafka or PostgreSQL"

      - alert: TurbopropConsumerLag
        expr: max by (service, topic) (turboprop_consumer_lag_records) > 10000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.service }} is far behind on {{ $labels.topic }}"

      - alert: TurbopropOutboxStuck
        expr: max by (service) (turboprop_outbox_age_seconds) > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.service }} cannot publish what it has committed"

      - alert: TurbopropQueueOverdue
        expr: max(turboprop_admin_queue_overdue) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Executions are waiting beyond their queueing budget"

      - alert: TurbopropSlotsExhausted
        expr: turboprop_gateway_slots_waiting > 0 and turboprop_gateway_slots_used >= turboprop_gateway_slots_limit
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Tasks have been waiting for the slots of {{ $labels.instance }}"

      - alert: TurbopropAgentUnreachable
        expr: max by (agent) (turboprop_agent_state{state="unreachable"}) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A gateway cannot reach the agent {{ $labels.agent }}"

      - alert: TurbopropAgentCallsFailing
        expr: >-
          sum by (agent) (rate(turboprop_agent_calls_seconds_count{method!="ListAgents", status!="OK"}[5m]))
          / sum by (agent) (rate(turboprop_agent_calls_seconds_count{method!="ListAgents"}[5m])) > 0.2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over a fifth of the calls to the agent {{ $labels.agent }} fail"

      - alert: TurbopropRecordsSetAside
        expr: >-
          sum(increase(turboprop_runtime_set_aside_total[15m])) > 0
          or sum(increase(turboprop_admin_transitions_set_aside_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Records could not be read or decided, and were set aside"

      # A loss is counted at the start, before the first scrape, so there is no increase to see.
      - alert: TurbopropRecordsLost
        expr: max by (service) (turboprop_consumer_losses_total) > 0
        labels: {severity: critical}
        annotations:
          summary: "Kafka has lost records that the {{ $labels.service }} may not have read"

      - alert: TurbopropCommitsLost
        expr: max by (service) (turboprop_runtime_lost_commits_total) > 0
        labels: {severity: critical}
        annotations:
          summary: "PostgreSQL has lost commits of the {{ $labels.service }}"

      - alert: TurbopropExecutionsStalled
        expr: max by (service) (turboprop_runtime_stalled) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Executions wait in the {{ $labels.service }} for a blob or for an upgrade"

      - alert: TurbopropTransitionsLost
        expr: >-
          sum(increase(turboprop_admin_transitions_gaps_total[15m])) > 0
          or sum(increase(turboprop_admin_transitions_unknown_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Kafka or PostgreSQL has lost part of an execution's history"

      - alert: TurbopropAttemptsInDoubt
        expr: sum(increase(turboprop_admin_attempts_in_doubt_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Attempts have ended while their work may still be running"

      - alert: TurbopropDecisionFaults
        expr: sum by (service) (increase(turboprop_runtime_faults_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A fault in the {{ $labels.service }} has failed work"
