{{/* The sources of a service's volume of secrets, as a JSON list. Takes (list $ SERVICE). */}}
{{- define "turboprop.secrets" -}}
{{- $values := (first .).Values }}
{{- $files := dict
  "database-password" $values.database.password
  "database-ca.crt" $values.database.tls.ca
  "kafka-password" $values.kafka.sasl.password
  "kafka-ca.crt" $values.kafka.tls.ca
  "kafka.crt" (dict "secret" $values.kafka.tls.clientSecret "key" "tls.crt")
  "kafka.key" (dict "secret" $values.kafka.tls.clientSecret "key" "tls.key")
  "config.yaml" $values.secretConfig }}
{{- with get (dict "google" "key.json" "azure" "AZURE_STORAGE_ACCOUNT_KEY") $values.storage.kind }}
{{- $_ := set $files "storage-key" (dict "secret" $values.storage.credentialsSecret "key" .) }}
{{- end }}
{{- if eq (last .) "admin" }}
{{- $_ := set $files "api.crt" (dict "secret" $values.api.tlsSecret "key" "tls.crt") }}
{{- $_ := set $files "api.key" (dict "secret" $values.api.tlsSecret "key" "tls.key") }}
{{- $_ := set $files "issuer-ca.crt" $values.auth.ca }}
{{- end }}
{{- $sources := list }}
{{- range $path, $file := $files }}
{{- if $file.secret }}
{{- $items := list (dict "key" $file.key "path" $path) }}
{{- $sources = append $sources (dict "secret" (dict "name" $file.secret "items" $items)) }}
{{- end }}
{{- end }}
{{- toJson $sources }}
{{- end }}
