# A small release with the ways in which Flyte's charts bring settings to their containers.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: api
  annotations: {eks.amazonaws.com/role-arn: api-role, note: mine}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: api}
data:
  server.yaml: |
    database: {postgres: {host: db.invalid, port: 5433, options: sslmode=require}}
    storage:
      type: s3
      container: data
      connection: {auth-type: accesskey, access-key: id, region: eu-west-1}
      limits: {maxDownloadMBs: 1}
      limits: {maxDownloadMBs: 10}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: engine}
data:
  notes.txt: "not: [settings"
  core.yaml: |
    propeller:
      workers: 40
      node-config: {default-max-attempts: 3}
    plugins:
      k8s:
        default-env-vars:
          - REGION: north
          - API_TOKEN: hush-token
          - MODEL_KEY: hush-model
          - ERRORS_DSN: hush-dsn
        default-tolerations: {key: batch, operator: Exists}
    cluster_resources:
      templatePath: /etc/flyte/templates
      templateData:
        - owner: {valueFrom: {filePath: /etc/owner/name}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: templates}
data:
  binding.yaml: |
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      name: viewers
      namespace: {{ namespace }}
  pull.yaml: |
    apiVersion: v1
    kind: Secret
    stringData: {token: hush-pull}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: unrelated}
data:
  other.yaml: "unrelated: true"
---
apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData:
  y.yaml: |
    flyteadmin: {envs: {A: hush-a}}
  z.yaml: |
    storage: {connection: {secret-key: hush-key}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      serviceAccountName: api
      initContainers:
        - name: seed
          image: flyteadmin
          command: [flyteadmin, --config, /etc/flyte/config/*.yaml, migrate, seed-projects, shop]
      containers:
        - name: api
          image: flyteadmin
          command: [flyteadmin, --config, /etc/flyte/config/*.yaml, serve]
          volumeMounts:
            - {name: config, mountPath: /etc/flyte/config}
            - {name: templates, mountPath: /etc/flyte/templates}
      volumes:
        - name: config
          projected:
            sources: [{configMap: {name: api}}, {secret: {name: keys}}, {secret: {name: elsewhere}}]
        - {name: templates, configMap: {name: templates}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: engine}
spec:
  selector: {matchLabels: {app: engine}}
  template:
    metadata: {labels: {app: engine}}
    spec:
      containers:
        - name: engine
          image: flytepropeller
          command: [flytepropeller]
          args: [--config=/etc/flyte/config/*.yaml, --propeller.limit-namespace=work]
          volumeMounts:
            - {name: config, mountPath: /etc/flyte/config}
            - {name: owner, mountPath: /etc/owner}
      volumes:
        - {name: config, configMap: {name: engine}}
        - {name: owner, secret: {secretName: owner}}
