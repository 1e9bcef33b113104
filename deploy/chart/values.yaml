# docs/operating/deployment.md explains the chart. It creates no Secret: `secret` names one in the release's namespace.

image:
  # Required. Where you pushed the images, which are PREFIX/admin, PREFIX/propeller and PREFIX/gateway.
  prefix: ""
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Admin. An installation has one control plane.
controlPlane:
  enabled: true
  # Every cluster's name. If empty, only `cluster.name`.
  clusters: []
  seedProjects: []

# A propeller and a gateway, which runs tasks as pods of this Kubernetes cluster.
cluster:
  enabled: true
  name: default

kafka:
  # Required, as host:port.
  bootstrapServers: []
  # The same in every release, and fixed at installation.
  partitions: 16
  # The brokers' default if 0.
  replicationFactor: 0
  tls:
    enabled: false
    # PEM certificates to trust in place of the JVM's roots.
    ca: {secret: "", key: ca.crt}
    # A kubernetes.io/tls Secret with a client certificate, whose key is PKCS#8.
    clientSecret: ""
  sasl:
    # PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM.
    mechanism: ""
    # For OAUTHBEARER, the client's id and secret. AWS_MSK_IAM uses the service accounts' role instead.
    user: ""
    password: {secret: "", key: password}
    # For OAUTHBEARER only.
    tokenEndpoint: ""
    scope: ""
    extensions: {}

database:
  # Required.
  host: ""
  port: 5432
  name: turboprop
  user: turboprop
  password: {secret: "", key: password}
  tls:
    # disable, require, verify-ca or verify-full.
    mode: verify-full
    ca: {secret: "", key: ca.crt}

# docs/operating/storage.md says what each cloud must allow.
storage:
  # s3, google or azure.
  kind: s3
  # Required. On Azure, the container.
  bucket: ""
  # The services' workload identity: an IAM role's ARN, a Google service account's address, or an Azure identity's client id.
  identity: ""
  # In place of an identity, a Secret. For s3 it has AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY,
  # for google key.json, and for azure AZURE_STORAGE_ACCOUNT_KEY.
  credentialsSecret: ""
  # For s3. If empty, it is AWS_REGION, or the server is asked.
  region: ""
  # For azure: the storage account, which is required, and the cloud's domain if not core.windows.net.
  account: ""
  domainSuffix: ""
  # The cloud's own server if empty.
  endpoint: ""
  # The address in signed URLs, if clients know the server by another.
  publicEndpoint: ""

api:
  # Where clients reach admin, such as https://flyte.example.com.
  publicUrl: ""
  # Further host names. Those of the Service, the Ingress and publicUrl are always allowed.
  allowedHosts: []
  # A kubernetes.io/tls Secret, with which admin itself speaks TLS.
  tlsSecret: ""
  service: {type: ClusterIP, port: 30080, annotations: {}}
  # Made if it has a host. The controller must reach admin over HTTP/2, which most take from an annotation.
  ingress: {host: "", className: "", tlsSecret: "", annotations: {}}

auth:
  # The control plane needs issuer, provider.url or allowAnonymous.
  # The URL of an external OAuth server. Without it, admin issues tokens itself, which Flyte calls Self.
  issuer: ""
  # The OIDC provider at which people sign in, and admin's client there.
  provider: {url: "", clientId: "", scopes: [openid, profile]}
  # Secrets whose keys become admin's files in /etc/secrets: oidc_client_secret, token_rsa_key.pem and Flyte's other key files.
  keySecrets: []
  # Programs that may get tokens from admin, as Flyte's selfAuthServer.staticClients: {ci-robot: {client_secret: HASH}}
  staticClients: {}
  audiences: []
  ca: {secret: "", key: ca.crt}
  clientId: flytectl
  scopes: [all, offline]
  # As turboprop.auth.grants: {claim: groups, value: platform, role: admin, projects: ["*"]}
  grants: []
  # Lets Prometheus read admin's /q/metrics with no token, and so everybody who reaches the API.
  publicMetrics: false
  # With no issuer or provider, lets everybody who reaches admin run code.
  allowAnonymous: false

tasks:
  # One existing namespace for all tasks, to which the gateway's rights are then confined. Give the control plane the same.
  namespace: ""
  # Otherwise, whether the gateway creates a namespace for each project and domain.
  createNamespaces: true
  # The workload identity of each task namespace's default service account, in the form of storage.identity.
  identity: ""
  # Further cluster_resources templates, by file name.
  templates: {}
  # RBAC rules for the templates' kinds that the chart grants nothing for, such as Secret and RoleBinding.
  extraRules: []
  # Secrets, in each task's own namespace, whose entries become its variables.
  envFromSecrets: []

log: {format: json, level: info}

# An OTLP/HTTP collector, such as http://collector:4318.
tracing: {endpoint: "", sampleRatio: 1}

# Any settings of docs/reference/configuration.md, for all services. They beat those that the chart derives.
config: {}
# A file of further settings that are secret. It beats `config`.
secretConfig: {secret: "", key: config.yaml}

# Each service also takes javaOptions, env, volumes, volumeMounts, podLabels, podAnnotations,
# serviceAccountAnnotations, nodeSelector, tolerations, affinity and priorityClassName.
admin:
  replicas: 2
  resources:
    requests: {cpu: 500m, memory: 2Gi}
    limits: {memory: 2Gi}
propeller:
  replicas: 2
  resources:
    requests: {cpu: 500m, memory: 2Gi}
    limits: {memory: 2Gi}
gateway:
  replicas: 2
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 1Gi}

podSecurityContext:
  runAsNonRoot: true
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
