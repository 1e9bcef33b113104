# Every image, from what `make services` built. See docs/operating/deployment.md.

# Java 17 or later, bash and useradd. The images with Python also need apt.
ARG BASE_IMAGE=eclipse-temurin:17-jre-noble

FROM ${BASE_IMAGE} AS base
RUN useradd --uid 10001 --user-group --create-home --home-dir /data turboprop
ENV HOME=/data
WORKDIR /data

FROM base AS python
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3-venv tini \
    && rm -rf /var/lib/apt/lists/*
COPY deploy/image/requirements.txt /opt/
RUN python3 -m venv /opt/python \
    && /opt/python/bin/pip install --no-cache-dir --requirement /opt/requirements.txt
ENV PATH=/opt/python/bin:$PATH

FROM base AS service
COPY deploy/image/serve deploy/image/probe /usr/local/bin/
ENV TURBOPROP_HTTP_HOST=0.0.0.0 TURBOPROP_LOG_FORMAT=json
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
EXPOSE 30080
HEALTHCHECK --interval=10s --timeout=10s --start-period=5m CMD ["probe"]
ENTRYPOINT ["serve"]

# In each image the libraries come first, because they change least.
FROM service AS admin
COPY admin-service/target/quarkus-app/lib /app/lib
COPY admin-service/target/quarkus-app/quarkus /app/quarkus
COPY admin-service/target/quarkus-app/app /app/app
COPY admin-service/target/quarkus-app/quarkus-run.jar /app/

FROM service AS propeller
COPY propeller-service/target/quarkus-app/lib /app/lib
COPY propeller-service/target/quarkus-app/quarkus /app/quarkus
COPY propeller-service/target/quarkus-app/app /app/app
COPY propeller-service/target/quarkus-app/quarkus-run.jar /app/

# Raw containers' helper runs from this image too, and expects the jars in /app.
FROM service AS gateway
COPY agent-gateway/target/quarkus-app/lib /app/lib
COPY agent-gateway/target/quarkus-app/quarkus /app/quarkus
COPY agent-gateway/target/quarkus-app/app /app/app
COPY agent-gateway/target/quarkus-app/quarkus-run.jar /app/

# A gateway that runs tasks as its own processes. tini reaps the ones that they orphan.
FROM python AS gateway-python
COPY deploy/image/serve deploy/image/probe /usr/local/bin/
COPY --from=gateway /app/lib /app/lib
COPY --from=gateway /app/quarkus /app/quarkus
COPY --from=gateway /app/app /app/app
COPY --from=gateway /app/quarkus-run.jar /app/
ENV TURBOPROP_HTTP_HOST=0.0.0.0 TURBOPROP_LOG_FORMAT=json TURBOPROP_PROCESS_STOP_ON_EXIT=true
USER 10001:10001
EXPOSE 30080
HEALTHCHECK --interval=10s --timeout=10s --start-period=5m CMD ["probe"]
ENTRYPOINT ["tini", "--", "serve"]

FROM python AS sandbox
COPY deploy/image/probe /usr/local/bin/
COPY deploy/sandbox/target/quarkus-app/lib /opt/turboprop/lib/lib
COPY deploy/sandbox/target/quarkus-app/quarkus /opt/turboprop/lib/quarkus
COPY deploy/sandbox/target/quarkus-app/app /opt/turboprop/lib/app
COPY deploy/sandbox/target/quarkus-app/quarkus-run.jar /opt/turboprop/lib/
COPY deploy/sandbox/src/main/bin /opt/turboprop/bin
COPY examples /opt/turboprop/examples
ENV PATH=/opt/turboprop/bin:$PATH TURBOPROP_HTTP_HOST=0.0.0.0
# Any option keeps the sandbox from saving its classes at a stop. They would go with the container.
ENV JAVA_OPTS=-Xshare:auto
USER 10001:10001
EXPOSE 30080
HEALTHCHECK --interval=10s --timeout=10s --start-period=5m CMD ["probe", "/healthcheck"]
ENTRYPOINT ["tini", "--", "turboprop"]
CMD ["up"]
