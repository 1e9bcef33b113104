# Turboprop as separate services on one machine, with no sign-in. See docs/operating/deployment.md.
#
#   make images
#   docker compose up --wait
#   docker compose run --rm --no-deps example
name: turboprop

# All containers share one network namespace, as in a Kubernetes pod. So `localhost` and a port mean
# the same to the host, the services and the tasks, and one signed URL works for them all.
x-member: &member
  network_mode: service:network
  restart: unless-stopped
  stop_grace_period: 1m

x-build: &build
  context: .
  dockerfile: deploy/Dockerfile

x-service: &service
  <<: *member
  pull_policy: never
  cap_drop: [ALL]
  configs:
    - {source: settings, target: /etc/turboprop.yaml}
  depends_on:
    kafka: {condition: service_healthy}
    postgres: {condition: service_healthy}
    bucket: {condition: service_completed_successfully}

x-environment: &environment
  TURBOPROP_CONFIG: /etc/turboprop.yaml
  TURBOPROP_HTTP_HOST: 127.0.0.1
  TURBOPROP_LOG_FORMAT: text
  JAVA_OPTS: -Xmx768m -XX:+UseSerialGC -XX:TieredStopAtLevel=1

# The sandbox's image, for its Python and the examples.
x-python: &python
  image: turboprop/sandbox:0.1.0
  pull_policy: never
  cap_drop: [ALL]
  entrypoint: [tini, --]
  healthcheck: {disable: true}

x-storage-access: &storage-access
  AWS_ACCESS_KEY_ID: minio # The keys and the port that flytekit assumes when it has no configuration.
  AWS_SECRET_ACCESS_KEY: miniostorage
  AWS_EC2_METADATA_DISABLED: "true"

services:
  network:
    <<: *python
    build: {<<: *build, target: sandbox}
    restart: unless-stopped
    stop_grace_period: 1m
    command: [sleep, infinity]
    ports:
      - 127.0.0.1:${TURBOPROP_PORT:-30080}:30080
      - 127.0.0.1:${TURBOPROP_S3_PORT:-30002}:${TURBOPROP_S3_PORT:-30002}

  admin:
    <<: *service
    image: turboprop/admin:0.1.0
    build: {<<: *build, target: admin}
    environment:
      <<: *environment
      TURBOPROP_INSTANCE: admin-0
      # A published port arrives on the container's own address, and the host offers it on loopback only.
      TURBOPROP_HTTP_HOST: 0.0.0.0
      TURBOPROP_AUTH_ALLOW_ANONYMOUS: "true"

  propeller:
    <<: *service
    image: turboprop/propeller:0.1.0
    build: {<<: *build, target: propeller}
    environment:
      <<: *environment
      TURBOPROP_INSTANCE: propeller-0
      TURBOPROP_HTTP_PORT: "30081"

  gateway:
    <<: *service
    image: turboprop/gateway-python:0.1.0
    build: {<<: *build, target: gateway-python}
    environment:
      <<: *environment
      TURBOPROP_INSTANCE: gateway-0
      TURBOPROP_HTTP_PORT: "30082"
    volumes: [tasks:/data]

  agent:
    <<: [*python, *member]
    command: [python, /opt/turboprop/examples/agent/serve.py, "8000"]
    healthcheck: {test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/8000"], interval: 5s, start_period: 5m}

  kafka:
    <<: *member
    image: apache/kafka:4.1.2
    environment:
      CLUSTER_ID: dHVyYm9wcm9wLWxvY2FsMQ
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://127.0.0.1:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://127.0.0.1:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      # A lone broker has no replica to recover from.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: "1"
      KAFKA_HEAP_OPTS: -Xmx512m
    volumes: [kafka:/var/lib/kafka/data]
    healthcheck: {test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/9092"], interval: 5s, start_period: 5m}

  postgres:
    <<: *member
    image: postgres:17
    command: [postgres, -c, listen_addresses=127.0.0.1]
    environment: {POSTGRES_USER: turboprop, POSTGRES_PASSWORD: turboprop, POSTGRES_DB: turboprop}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1, -U, turboprop], interval: 5s, start_period: 5m}

  s3:
    <<: *member
    image: chrislusf/seaweedfs:4.18
    entrypoint: [weed]
    command:
      - mini
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=0.0.0.0
      - -s3.port=${TURBOPROP_S3_PORT:-30002}
      - -s3.port.grpc=18333
      - -s3.port.iceberg=0
      - -webdav=false
      - -admin.ui=false
      - -master.telemetry=false
    environment: *storage-access
    volumes: [s3:/data]

  bucket:
    <<: [*python, *member]
    restart: "no"
    command: [python, /etc/create_bucket.py]
    environment: *storage-access
    configs:
      - {source: create-bucket, target: /etc/create_bucket.py}
    depends_on: [s3]

  example:
    <<: [*python, *member]
    profiles: [example]
    restart: "no"
    working_dir: /opt/turboprop/examples
    command:
      - sh
      - -ec
      - |
        pyflyte run --remote --wait --poll-interval 1 tides.py tide_report --days 30
        cd agent && pyflyte run --remote --wait --poll-interval 1 greeting.py greet
    environment: {<<: *storage-access, FLYTE_PLATFORM_URL: "localhost:30080", FLYTE_PLATFORM_INSECURE: "true"}

configs:
  settings:
    content: |
      turboprop:
        kafka: {bootstrapServers: "127.0.0.1:9092", partitions: 2}
        database: {host: 127.0.0.1, name: turboprop, user: turboprop, password: turboprop}
        admin: {seedProjects: [flytesnacks]}
        process: {apiEndpoint: "localhost:30080"}
      storage:
        container: turboprop
        connection:
          endpoint: http://localhost:${TURBOPROP_S3_PORT:-30002}
          access-key: minio
          secret-key: miniostorage
      plugins:
        agent-service:
          defaultAgent: {endpoint: "127.0.0.1:8000"}
        k8s:
          default-env-vars:
            FLYTE_AWS_ENDPOINT: http://localhost:${TURBOPROP_S3_PORT:-30002}
            FLYTE_AWS_ACCESS_KEY_ID: minio
            FLYTE_AWS_SECRET_ACCESS_KEY: miniostorage
            AWS_EC2_METADATA_DISABLED: "true"

  create-bucket:
    content: |
      from botocore.config import Config
      from botocore.session import Session

      retrying = Config(retries={"mode": "standard", "max_attempts": 20}, proxies={})
      url = "http://localhost:${TURBOPROP_S3_PORT:-30002}"
      s3 = Session().create_client("s3", "us-east-1", endpoint_url=url, config=retrying)
      if "turboprop" not in [bucket["Name"] for bucket in s3.list_buckets().get("Buckets", [])]:
          s3.create_bucket(Bucket="turboprop")

volumes:
  kafka:
  postgres:
  s3:
  tasks:
