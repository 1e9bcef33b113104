{{- /* Only the gateway calls Kubernetes. docs/operating/kubernetes.md says what each right is for. */}}
{{- if .Values.cluster.enabled }}
{{- $account := printf "%s-gateway" (include "turboprop.name" .) }}
{{- $name := printf "%s.%s" $account .Release.Namespace }}
{{- $only := .Values.tasks.namespace }}
{{- $kind := ternary "ClusterRole" "Role" (empty $only) }}

{{- /* The usual kinds. Any other, such as Secret or RoleBinding, is for the operator to grant. */}}
{{- $usual := dict
  "Namespace" (list "" "namespaces")
  "ServiceAccount" (list "" "serviceaccounts")
  "ResourceQuota" (list "" "resourcequotas")
  "LimitRange" (list "" "limitranges")
  "ConfigMap" (list "" "configmaps")
  "PodTemplate" (list "" "podtemplates")
  "NetworkPolicy" (list "networking.k8s.io" "networkpolicies") }}
{{- $applied := dict }}
{{- range $file, $text := include "turboprop.templates" . | fromJson }}
{{- range regexFindAll `(?m)^kind: *["']?\w+` $text -1 }}
{{- $found := regexFind `\w+$` . }}
{{- if hasKey $usual $found }}
{{- $_ := set $applied $found (get $usual $found) }}
{{- else if not $.Values.tasks.extraRules }}
{{- fail (printf "tasks.templates has a %s in %s: allow get, create and patch of that kind in tasks.extraRules" $found $file) }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with $only }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "turboprop.labels" (list . "gateway") | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [list]}
  - {apiGroups: [""], resources: [podtemplates], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [resourcequotas], verbs: [list, watch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
  {{- if not $only }}
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
  {{- end }}
  {{- range $applied }}
  - {apiGroups: [{{ first . | quote }}], resources: [{{ last . }}], verbs: [get, create, patch]}
  {{- end }}
  {{- with .Values.tasks.extraRules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- with $only }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "turboprop.labels" (list . "gateway") | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
