{{- range $service := include "turboprop.services" . | fromJsonArray }}
{{- $this := list $ $service }}
{{- $name := printf "%s-%s" (include "turboprop.name" $) $service }}
{{- $own := get $.Values $service }}
{{- $identity := list $ $.Values.storage.identity }}
{{- $secrets := include "turboprop.secrets" $this | fromJsonArray }}
{{- $keySecrets := and (eq $service "admin") $.Values.auth.keySecrets }}
{{- $templates := and (eq $service "gateway") (include "turboprop.templates" $ | fromJson) }}
{{- $scheme := ternary "HTTPS" "HTTP" (and (eq $service "admin") (not (empty $.Values.api.tlsSecret))) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "turboprop.labels" $this | nindent 4 }}
  {{- with merge dict ($own.serviceAccountAnnotations | default dict) (include "turboprop.identity-annotations" $identity | fromYaml) }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
automountServiceAccountToken: {{ eq $service "gateway" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-pods
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "turboprop.labels" $this | nindent 4 }}
spec:
  clusterIP: None
  # A replica that is not ready is the one whose metrics matter most.
  publishNotReadyAddresses: true
  selector: {{- include "turboprop.selector" $this | nindent 4 }}
  ports:
    - {name: metrics, port: 30080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "turboprop.labels" $this | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "turboprop.selector" $this | nindent 6 }}
---
# It keeps no data. A pod's lasting name gets it its partitions back as soon as it returns.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "turboprop.labels" $this | nindent 4 }}
spec:
  replicas: {{ $own.replicas }}
  serviceName: {{ $name }}-pods
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "turboprop.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "turboprop.labels" $this | fromYaml) ($own.podLabels | default dict) (include "turboprop.identity-labels" $identity | fromYaml) | toYaml | nindent 8 }}
      annotations:
        turboprop.io/settings: {{ include "turboprop.settings-of" $this | sha256sum | quote }}
        {{- with $own.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      # A Service named turboprop-http would otherwise set TURBOPROP_HTTP_PORT.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext: {{- toYaml $.Values.podSecurityContext | nindent 8 }}
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with pick $own "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "turboprop.selector" $this | nindent 14 }}
      containers:
        - name: {{ $service }}
          image: {{ include "turboprop.image" $this | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          ports:
            - {name: http, containerPort: 30080}
          env:
            - name: TURBOPROP_CONFIG
              value: /etc/turboprop/config/turboprop.yaml{{ if $.Values.secretConfig.secret }},/etc/turboprop/secrets/config.yaml{{ end }}
            - name: TURBOPROP_INSTANCE
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            # The image's own value would beat the settings.
            - name: TURBOPROP_LOG_FORMAT
              value: {{ $.Values.log.format }}
            {{- with $own.javaOptions }}
            - name: JAVA_OPTS
              value: {{ quote . }}
            {{- end }}
            {{- with $secret := and (eq $.Values.storage.kind "s3") $.Values.storage.credentialsSecret }}
            {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: {name: {{ quote $secret }}, key: {{ . }}}
            {{- end }}
            {{- end }}
            {{- with $own.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          # A start may include a migration of the database.
          startupProbe:
            httpGet: {path: /q/health/started, port: http, scheme: {{ $scheme }}}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /q/health/live, port: http, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /q/health/{{ ternary "group/serving" "ready" (eq $service "admin") }}, port: http, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if eq $service "admin" }}
          # Gives load balancers time to stop sending calls.
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          {{- end }}
          resources: {{- toYaml $own.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/turboprop/config, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: home, mountPath: /data}
            {{- if $secrets }}
            - {name: secrets, mountPath: /etc/turboprop/secrets, readOnly: true}
            {{- end }}
            {{- if $keySecrets }}
            - {name: keys, mountPath: /etc/secrets, readOnly: true}
            {{- end }}
            {{- if $templates }}
            - {name: cluster-resources, mountPath: /etc/turboprop/cluster-resources, readOnly: true}
            {{- end }}
            {{- with $own.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ $name }}}
        - {name: tmp, emptyDir: {}}
        - {name: home, emptyDir: {}}
        {{- with $secrets }}
        - name: secrets
          projected:
            defaultMode: 288 # 0440
            sources: {{- toYaml . | nindent 14 }}
        {{- end }}
        {{- with $keySecrets }}
        - name: keys
          projected:
            defaultMode: 288 # 0440
            sources:
              {{- range . }}
              - secret: {name: {{ quote . }}}
              {{- end }}
        {{- end }}
        {{- if $templates }}
        - name: cluster-resources
          configMap: {name: {{ include "turboprop.name" $ }}-cluster-resources}
        {{- end }}
        {{- with $own.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
