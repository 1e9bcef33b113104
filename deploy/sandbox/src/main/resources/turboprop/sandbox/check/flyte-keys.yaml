# The keys of Flyte 1.16 that Turboprop may leave unread, by what is lost with them. Any other unread key is reported as unknown.
#
# An entry covers a key and all below it, and the longest match decides. `*` is any one name. With `key=a|b`, nothing is lost for those values.
# An entry with `unless: key=a|b` holds only while that key has none of those values, and then beats all others.

nothing:
  - say: Sign-in is off
    unless: server.security.useAuth=true
    keys: [auth]
  - say: TLS is off
    unless: server.security.secure=true
    keys: [server.security.ssl]
  - say: CloudEvents are off
    unless: cloudEvents.enable=true
    keys: [cloudEvents]
  - say: These events are off
    unless: externalEvents.enable=true
    keys: [externalEvents]
  - say: Flyte sends no mail with this type of notifications
    unless: notifications.type=aws|gcp|sandbox
    keys: [notifications]
  - say: Flyte limits nothing with this type of resource manager
    unless: propeller.resourcemanager.type=redis
    keys: [propeller.resourcemanager]

  - say: Turboprop has its own database, in turboprop.database
    keys: [database]
  - say: Turboprop has its own settings for logs, traces and metrics
    keys:
      - logger
      - otel
      - prof
      - flyteadmin.metricsScope
      - flyteadmin.metricsKeys
      - flyteadmin.profilerPort
      - propeller.prof-port
      - propeller.metrics-prefix
      - propeller.metrics-keys
      - propeller.enable-grpc-latency-metrics
      - propeller.node-config.enable-cr-debug-metadata
      - server.grpc.enableGrpcLatencyMetrics
      - webhook.metrics-prefix
  - say: Turboprop's services talk through Kafka
    keys:
      - admin
      - event
      - flyteadmin.asyncEventsBufferSize
      - flyteadmin.useOffloadedWorkflowClosure
      - flyteadmin.useOffloadedInputs
      - propeller.admin-launcher
      - propeller.enable-admin-launcher
      - propeller.event-config
      - propeller.cluster-id
      - propeller.array-node-config.event-version
      - propeller.array-node-config.max-delta-timestamp
      - propeller.array-node-config.max-task-phase-version-attempts
      - tasks.max-plugin-phase-versions
      - clusters.clusterConfigs.kubeClientConfig
      - clusters.clusterConfigs.inCluster
      - server.kube-config
      - server.master
      - server.kubeClientConfig
  - say: The cache is part of admin
    keys:
      - application
      - datacatalog
      - plugins.catalogCache
      - catalog-cache.endpoint
      - catalog-cache.insecure
      - catalog-cache.use-admin-auth
      - catalog-cache.max-retries
      - catalog-cache.base-scalar
      - catalog-cache.backoff-jitter
      - catalog-cache.default-service-config
  - say: The scheduler is part of admin
    keys: [scheduler, flyteadmin.runScheduler]
  - say: It tunes how Flyte polls and stores its workflow objects, and Turboprop has none
    keys:
      - manager
      - propeller.workers
      - propeller.workflow-reeval-duration
      - propeller.downstream-eval-duration
      - propeller.queue
      - propeller.gc-interval
      - propeller.leader-election
      - propeller.kube-client-config
      - propeller.max-streak-length
      - propeller.create-flyteworkflow-crd
      - propeller.node-execution-worker-count
      - propeller.workflowStore
      - propeller.include-shard-key-label
      - propeller.exclude-shard-key-label
      - plugins.k8s.default-pod-template-resync
      - plugins.k8s.update-base-backoff-duration
      - plugins.k8s.update-backoff-retries
      - plugins.k8s-array.OutputAssembler
      - plugins.k8s-array.ErrorAssembler
      - plugins.k8s-array.maxErrorLength
      - tasks.backoff
  - say: The services have their own caches of stored objects
    keys: [storage.cache]
  - say: An execution waits out errors of the store and the database, and they do not count against it
    keys: [propeller.max-workflow-retries]
  - say: The gateway adds secrets to pods itself, with no webhook
    keys:
      - webhook.certDir
      - webhook.localCert
      - webhook.listenPort
      - webhook.serviceName
      - webhook.servicePort
      - webhook.secretName
      - webhook.disableCreateMutatingWebhookConfig
  - say: The chart says which services run, and on which port
    keys:
      - flyte.admin.disabled
      - flyte.dataCatalog
      - flyte.propeller
      - cluster_resources.standaloneDeployment
      - server.httpPort
      - server.grpcPort
      - server.grpc.port
      - server.grpcServerReflection
      - server.grpc.serverReflection
      - server.gracefulShutdownTimeoutSeconds
  - say: Turboprop has its own limits on requests
    keys: [server.grpc.maxMessageSizeBytes, server.grpc.maxConcurrentStreams, server.readHeaderTimeoutSeconds]
  - say: Admin returns data itself, or signs a URL with the settings of the store
    keys: [remoteData]
  - say: An upload without a name gets a UUID
    keys: [server.dataProxy.upload.defaultFileNameLength]
  - say: Pods always have a finalizer
    keys: [plugins.k8s.inject-finalizer]
  - say: The gateway's own image moves a raw container's files
    keys: [plugins.k8s.co-pilot.image]
  - say: It only tunes how Flyte polls agents
    keys:
      - plugins.*.webApi.caching.size
      - plugins.*.webApi.caching.workers
      - plugins.*.webApi.resourceMeta
  - say: Another key takes its place
    keys:
      - propeller.rawoutput-prefix
      - storage.connection
      - cluster_resources.templateData.*.valueFrom
      - cluster_resources.customData.*.*.valueFrom
  - say: It only labels the link within Flyte
    keys: [plugins.logs.templates.name, plugins.logs.dynamic-log-links.*.name]
  - say: It does nothing in Flyte 1.16 either
    keys:
      - flyteadmin.testing
      - namespace_mapping.mapping
      - task_resources.defaults.storage
      - task_resources.limits.storage
      - propeller.max-output-size-bytes
      - propeller.node-config.default-deadlines.workflow-active-deadline
      - plugins.k8s.co-pilot.storage
      - plugins.k8s.co-pilot.start-timeout
      - plugins.logs.templates.scheme
      - tasks.maxLogMessageLength
      - cluster_resources.refresh

  - say: Turboprop queues mail in its database
    keys:
      - notifications.type
      - notifications.region
      - notifications.aws
      - notifications.gcp
      - notifications.publisher
      - notifications.processor
      - notifications.reconnectAttempts
      - notifications.reconnectDelaySeconds
  - say: Turboprop publishes to Kafka, and tries until it succeeds
    keys:
      - cloudEvents.aws
      - cloudEvents.gcp
      - cloudEvents.nats
      - cloudEvents.reconnectAttempts
      - cloudEvents.reconnectDelaySeconds
      - cloudEvents.kafka.version
  - say: These are for the kind of authorisation server that is not in use
    keys: [auth.appAuth.selfAuthServer, auth.appAuth.externalAuthServer]
  - say: Admin tries the provider again by itself
    keys: [auth.appAuth.externalAuthServer.retryAttempts, auth.appAuth.externalAuthServer.retryDelay]

tasks:
  - say: Turboprop lacks this plugin. Its tasks fail unless an agent runs them, or default-for-task-types maps them to container
    keys:
      - plugins.spark
      - plugins.ray
      - plugins.dask
      - plugins.kf-operator
      - plugins.athena
      - plugins.bigquery
      - plugins.databricks
      - plugins.snowflake
      - plugins.presto
      - plugins.qubole
      - plugins.sagemaker
      - plugins.aws
      - plugins.k8s.enable-distributed-error-aggregation=false
  - say: Nothing runs on AWS Batch, so these tasks run as pods
    keys: [queues]
  - say: Cached tasks use the cache, which is off in Flyte with this type
    keys: [catalog-cache.type=datacatalog]
  - say: The quotas on tasks at once do not apply. Use turboprop.admission, or the limits in turboprop.agents
    keys:
      - propeller.resourcemanager
      - plugins.k8s-array.resourceConfig
      - plugins.agent-service.resourceConstraints
      - plugins.connector-service.resourceConstraints
      - plugins.*.webApi.resourceQuotas
  - say: A cluster runs all that is placed on it. Keep projects and domains apart with turboprop.pools
    keys:
      - propeller.include-project-label
      - propeller.exclude-project-label
      - propeller.include-domain-label
      - propeller.exclude-domain-label
  - say: A legacy map's elements run in their execution's own cluster and namespace
    keys: [plugins.k8s-array.remoteClusterConfig, plugins.k8s-array.namespaceTemplate]
  - say: Pods go to the gateway's own cluster, or to the one in turboprop.pods.kubeconfig
    keys: [propeller.kube-config, propeller.master]
  - say: Admin does not call this cluster. Install a propeller and a gateway there, or its executions wait
    keys: [clusters.clusterConfigs.endpoint, clusters.clusterConfigs.auth]

other:
  - say: The limit on a map's size is turboprop.engine.maxMapElements
    keys: [plugins.k8s-array.maxArrayJobSize]
  - say: A task whose SDK cannot read an offloaded value fails when it reads one, and not before it starts
    keys: [propeller.literal-offloading-config.supported-sdk-versions]
  - say: An attempt shows its pod's warnings while it starts, and saves the other events only if it fails
    keys: [plugins.k8s.send-object-events=false]
  - say: Executions leave no events in Kubernetes
    keys: [propeller.publish-k8s-events=false]
  - say: These links are not shown. List the link under plugins.logs.dynamic-log-links, with templateUris
    keys:
      - plugins.logs.templates.dynamicTemplateUris
      - plugins.logs.dynamic-log-links.*.dynamicTemplateUris
      - plugins.k8s-array.logs.config.templates.dynamicTemplateUris
  - say: What only the services read lies under content/ and metadata/, so their role must reach both
    keys: [flyteadmin.metadataStoragePrefix=metadata|admin]
  - say: The services read only their own bucket. Tasks can still use others, but their data there is not served or deleted
    keys: [storage.enable-multicontainer=false]
  - say: Requests to the store have Turboprop's own timeouts, and no further headers
    keys: [storage.defaultHttpClient]
  - say: Requests are signed with version 4
    keys: [storage.stow.config.v2_signing=false, storage.signedUrl.stowConfigOverride.v2_signing=false]
  - say: A web page of another origin cannot call the API
    keys: [server.security.allowCors=false, server.security.allowedOrigins, server.security.allowedHeaders]
  - say: Turboprop's own limits apply at registration, such as turboprop.admin.maxWorkflowNodes
    keys: [registration]
  - say: Any project may register a task of any type
    keys: [task_type_whitelist]
  - say: Turboprop has no artifacts
    keys: [flyteadmin.featureGates.enableArtifacts=false]
  - say: Schedules run
    keys: [flyte.admin.disableScheduler=false]
  - say: The templates in cluster_resources.templatePath are applied
    keys: [flyte.admin.disableClusterResourceManager=false]
  - say: These events are not published. Read Turboprop's feed, or use cloudEvents with Kafka
    keys: [externalEvents]
  - say: Mail goes only through an SMTP server, so set emailServerConfig.smtpServer and turboprop.notifications
    keys: [notifications.emailer]
  - say: Brokers of their own are reached without TLS or credentials
    keys: [cloudEvents.kafka.saslConfig, cloudEvents.kafka.tlsConfig]
  - say: Events carry the same details, whatever this says
    keys: [cloudEvents.eventsPublisher.enrichAllWorkflowEventTypes=false]
  - say: Every call needs a token
    keys: [auth.disableForHttp=false, auth.disableForGrpc=false]
  - say: A client has one secret, and gets tokens only for admin
    keys: [auth.appAuth.selfAuthServer.staticClients.*.rotated_secrets, auth.appAuth.selfAuthServer.staticClients.*.audience]
  - say: Cookies have Turboprop's own settings, and are only for admin's host
    keys: [auth.userAuth.cookieSetting, server.security.insecureCookieHeader=false]
  - say: After signing in, a browser returns to the page that it came from
    keys: [auth.userAuth.redirectUrl=/console]
  - say: The parameter is not passed on to the provider
    keys: [auth.userAuth.idpQueryParameter]
