{{/* What gives a service account, and its pods, a workload identity. Both take (list $ IDENTITY), and give nothing for an empty one. */}}
{{- define "turboprop.identity-annotations" -}}
{{- $names := dict "s3" "eks.amazonaws.com/role-arn" "google" "iam.gke.io/gcp-service-account" "azure" "azure.workload.identity/client-id" }}
{{- if last . }}
{{- dict (get $names (first .).Values.storage.kind) (last .) | toYaml }}
{{- end }}
{{- end }}

{{- define "turboprop.identity-labels" -}}
{{- if and (last .) (eq (first .).Values.storage.kind "azure") -}}
azure.workload.identity/use: "true"
{{- end }}
{{- end }}
