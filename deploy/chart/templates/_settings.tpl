{{/* The settings that follow from the values. _secrets.tpl puts the files in their places. */}}
{{- define "turboprop.settings" -}}
{{- $files := "/etc/turboprop/secrets" }}
{{- with .Values -}}
turboprop:
  cluster: {{ .cluster.name | quote }}
  log: {{ toJson .log }}
  {{- if .tracing.endpoint }}
  tracing: {{ toJson .tracing }}
  {{- end }}
  kafka:
    bootstrapServers: {{ toJson .kafka.bootstrapServers }}
    partitions: {{ .kafka.partitions }}
    {{- with .kafka.replicationFactor }}
    replicationFactor: {{ . }}
    {{- end }}
    tls:
      enabled: {{ .kafka.tls.enabled }}
      {{- if .kafka.tls.ca.secret }}
      caFile: {{ $files }}/kafka-ca.crt
      {{- end }}
      {{- if .kafka.tls.clientSecret }}
      certFile: {{ $files }}/kafka.crt
      keyFile: {{ $files }}/kafka.key
      {{- end }}
    {{- if .kafka.sasl.mechanism }}
    sasl:
      mechanism: {{ .kafka.sasl.mechanism }}
      {{- if .kafka.sasl.user }}
      user: {{ .kafka.sasl.user | quote }}
      passwordFile: {{ $files }}/kafka-password
      {{- end }}
      {{- range $key, $value := pick .kafka.sasl "tokenEndpoint" "scope" "extensions" }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
    {{- end }}
  database:
    host: {{ .database.host | quote }}
    port: {{ .database.port }}
    name: {{ .database.name | quote }}
    user: {{ .database.user | quote }}
    {{- if .database.password.secret }}
    passwordFile: {{ $files }}/database-password
    {{- end }}
    tls:
      mode: {{ .database.tls.mode }}
      {{- if .database.tls.ca.secret }}
      caFile: {{ $files }}/database-ca.crt
      {{- end }}
storage:
  container: {{ .storage.bucket | quote }}
  {{- if eq .storage.kind "s3" }}
  connection:
    auth-type: iam
    region: {{ .storage.region | quote }}
    {{- with .storage.endpoint }}
    endpoint: {{ quote . }}
    {{- end }}
  {{- else }}
  stow:
    kind: {{ .storage.kind }}
    config:
      endpoint: {{ .storage.endpoint | quote }}
      {{- if eq .storage.kind "azure" }}
      account: {{ .storage.account | quote }}
      domain_suffix: {{ .storage.domainSuffix | quote }}
      {{- if .storage.credentialsSecret }}
      key_path: {{ $files }}/storage-key
      {{- end }}
      {{- else if .storage.credentialsSecret }}
      json_path: {{ $files }}/storage-key
      {{- end }}
  {{- end }}
  {{- with .storage.publicEndpoint }}
  signedUrl:
    stowConfigOverride: {endpoint: {{ quote . }}}
  {{- end }}
{{- end }}
{{- end }}

{{- define "turboprop.settings.control-plane" -}}
{{- $files := "/etc/turboprop/secrets" }}
{{- $service := printf "%s-admin" (include "turboprop.name" .) }}
{{- $qualified := printf "%s.%s" $service .Release.Namespace }}
{{- $hosts := list $service $qualified (print $qualified ".svc") (print $qualified ".svc.cluster.local") }}
{{- with .Values -}}
turboprop:
  admin:
    allowedHosts: {{ concat $hosts .api.allowedHosts (list .api.ingress.host) | compact | toJson }}
    seedProjects: {{ toJson .controlPlane.seedProjects }}
    {{- with .api.publicUrl }}
    publicUrl: {{ quote . }}
    {{- end }}
  auth:
    {{- if or .auth.issuer .auth.provider.url }}
    grants: {{ toJson .auth.grants }}
    publicMetrics: {{ .auth.publicMetrics }}
    {{- if .auth.ca.secret }}
    trustedCertificates: {{ $files }}/issuer-ca.crt
    {{- end }}
    {{- else }}
    allowAnonymous: {{ .auth.allowAnonymous }}
    {{- end }}
server:
  security:
    useAuth: {{ not (empty (or .auth.issuer .auth.provider.url)) }}
    {{- if .api.tlsSecret }}
    secure: true
    ssl:
      certificateFile: {{ $files }}/api.crt
      keyFile: {{ $files }}/api.key
    {{- end }}
{{- if or .auth.issuer .auth.provider.url }}
auth:
  {{- if .auth.provider.url }}
  userAuth:
    openId:
      baseUrl: {{ .auth.provider.url | quote }}
      clientId: {{ .auth.provider.clientId | quote }}
      scopes: {{ toJson .auth.provider.scopes }}
  {{- end }}
  appAuth:
    {{- if .auth.issuer }}
    externalAuthServer:
      baseUrl: {{ .auth.issuer | quote }}
      allowedAudience: {{ toJson .auth.audiences }}
    {{- else if .auth.staticClients }}
    selfAuthServer:
      staticClients: {{ toJson .auth.staticClients }}
    {{- end }}
    thirdPartyConfig:
      flyteClient:
        clientId: {{ .auth.clientId | quote }}
        scopes: {{ toJson .auth.scopes }}
{{- end }}
clusters:
  clusterConfigs:
    {{- range .controlPlane.clusters | default (list .cluster.name) }}
    - name: {{ quote . }}
    {{- end }}
{{- with .tasks.namespace }}
namespace_mapping:
  template: {{ quote . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "turboprop.settings.cluster" -}}
{{- $variables := dict }}
{{- with .Values.storage }}
{{- if and (eq .kind "s3") .endpoint }}{{ $_ := set $variables "FLYTE_AWS_ENDPOINT" .endpoint }}{{ end }}
{{- if eq .kind "azure" }}{{ $_ := set $variables "AZURE_STORAGE_ACCOUNT_NAME" .account }}{{ end }}
{{- end }}
{{- /* Where eager tasks reach admin. */}}
{{- $url := .Values.api.publicUrl }}
{{- if and (not $url) .Values.controlPlane.enabled }}
{{- $scheme := ternary "http" "https" (empty .Values.api.tlsSecret) }}
{{- $url = printf "%s://%s-admin.%s.svc:%v" $scheme (include "turboprop.name" .) .Release.Namespace .Values.api.service.port }}
{{- end }}
{{- if $url }}
{{- $parts := urlParse $url }}
{{- $plain := eq $parts.scheme "http" }}
{{- $port := ternary "" (ternary ":80" ":443" $plain) (regexMatch ":[0-9]+$" $parts.host) }}
{{- $_ := set $variables "FLYTE_PLATFORM_URL" (print $parts.host $port) }}
{{- $_ := set $variables "FLYTE_PLATFORM_INSECURE" (toString $plain) }}
{{- end -}}
turboprop:
  compute: pods
  pods:
    installation: {{ printf "%s/%s" .Release.Namespace .Release.Name | quote }}
    helper:
      image: {{ include "turboprop.image" (list . "gateway") | quote }}
plugins:
  k8s:
    default-env-vars: {{ toJson $variables }}
    default-env-from-secrets: {{ toJson .Values.tasks.envFromSecrets }}
    {{- with include "turboprop.identity-labels" (list . .Values.tasks.identity) | fromYaml }}
    default-labels: {{ toJson . }}
    {{- end }}
{{- with .Values.tasks.namespace }}
propeller:
  limit-namespace: {{ quote . }}
{{- end }}
{{- if include "turboprop.templates" . | fromJson }}
cluster_resources:
  templatePath: /etc/turboprop/cluster-resources
{{- end }}
{{- end }}

{{/* The cluster_resources templates, as a JSON object of texts by file name. */}}
{{- define "turboprop.templates" -}}
{{- $templates := deepCopy .Values.tasks.templates }}
{{- if and .Values.tasks.createNamespaces (not .Values.tasks.namespace) }}
{{- $_ := set $templates "00-namespace.yaml" "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: \"{{ namespace }}\"\n" }}
{{- end }}
{{- with include "turboprop.identity-annotations" (list . .Values.tasks.identity) | fromYaml }}
{{- $account := dict "apiVersion" "v1" "kind" "ServiceAccount" "metadata" (dict "name" "default" "namespace" "{{ namespace }}" "annotations" .) }}
{{- $_ := set $templates "01-identity.yaml" (toYaml $account) }}
{{- end }}
{{- toJson $templates }}
{{- end }}

{{/* A service's settings: one file, whose later documents beat earlier ones. Takes (list $ SERVICE). */}}
{{- define "turboprop.settings-of" -}}
{{- $root := first . }}
{{- $own := ternary "turboprop.settings.control-plane" "turboprop.settings.cluster" (eq (last .) "admin") }}
{{- $documents := list (include "turboprop.settings" $root) (include $own $root) }}
{{- with $root.Values.config }}{{ $documents = append $documents (toYaml .) }}{{ end }}
{{- join "\n---\n" $documents }}
{{- end }}
