{{- /* Rules that span several values. values.schema.json has those for a single one. */}}
{{- with .Values }}
{{- if not (or .controlPlane.enabled .cluster.enabled) }}
{{- fail "Nothing to install: set controlPlane.enabled, cluster.enabled or both" }}
{{- end }}
{{- $required := dict "image.prefix" .image.prefix "kafka.bootstrapServers" .kafka.bootstrapServers "database.host" .database.host "storage.bucket" .storage.bucket }}
{{- $missing := list }}
{{- range $name, $value := $required }}{{ if not $value }}{{ $missing = append $missing $name }}{{ end }}{{ end }}
{{- if $missing }}{{ fail (printf "These values are required: %s" (join ", " $missing)) }}{{ end }}

{{- if .controlPlane.enabled }}
{{- if not (or .auth.issuer .auth.provider.url .auth.allowAnonymous) }}
{{- fail "Whoever reaches an admin without sign-in can run code: set auth.provider.url, auth.issuer, or auth.allowAnonymous" }}
{{- end }}
{{- if and .auth.provider.url (not .auth.provider.clientId) }}
{{- fail "auth.provider.url needs auth.provider.clientId" }}
{{- end }}
{{- if and .auth.issuer .auth.staticClients }}
{{- fail "auth.staticClients has no effect with auth.issuer: create the clients at that server" }}
{{- end }}
{{- if and .auth.issuer (not (or .auth.audiences .api.publicUrl)) }}
{{- fail "auth.issuer needs auth.audiences or api.publicUrl, to tell which tokens are meant for Turboprop" }}
{{- end }}
{{- if and .api.ingress.host (not .api.publicUrl) }}
{{- fail "api.ingress.host needs api.publicUrl, since admin cannot see which scheme its clients use" }}
{{- end }}
{{- if and .cluster.enabled .controlPlane.clusters (not (has .cluster.name .controlPlane.clusters)) }}
{{- fail (printf "The cluster '%s' would get no work: add it to controlPlane.clusters" .cluster.name) }}
{{- end }}
{{- end }}

{{- if ne (eq .storage.kind "azure") (not (empty .storage.account)) }}
{{- fail "storage.account must be set if storage.kind is azure, and only then" }}
{{- end }}
{{- if and .storage.identity .storage.credentialsSecret }}
{{- fail "Set storage.identity or storage.credentialsSecret, and not both" }}
{{- end }}

{{- $sasl := compact (list .kafka.sasl.mechanism .kafka.sasl.user .kafka.sasl.password.secret) }}
{{- if eq .kafka.sasl.mechanism "AWS_MSK_IAM" }}
{{- if or (gt (len $sasl) 1) (not .kafka.tls.enabled) }}
{{- fail "AWS_MSK_IAM needs kafka.tls.enabled, and takes no kafka.sasl.user or password" }}
{{- end }}
{{- else if and $sasl (lt (len $sasl) 3) }}
{{- fail "kafka.sasl needs all of mechanism, user and password.secret" }}
{{- end }}
{{- if ne (eq .kafka.sasl.mechanism "OAUTHBEARER") (ne .kafka.sasl.tokenEndpoint "") }}
{{- fail "kafka.sasl.tokenEndpoint and the mechanism OAUTHBEARER need each other" }}
{{- end }}
{{- if and (or .kafka.tls.ca.secret .kafka.tls.clientSecret) (not .kafka.tls.enabled) }}
{{- fail "kafka.tls names a Secret, but kafka.tls.enabled is false" }}
{{- end }}
{{- if and .database.tls.ca.secret (not (hasPrefix "verify-" .database.tls.mode)) }}
{{- fail "database.tls.ca needs database.tls.mode verify-ca or verify-full" }}
{{- end }}
{{- end }}
