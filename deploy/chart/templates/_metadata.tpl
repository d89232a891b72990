{{/* Names are fixed, so that a release can take over an existing installation. */}}

{{- define "vpce.labels" -}}
name: aws-vpce-operator
app.kubernetes.io/name: aws-vpce-operator
{{- end }}

{{- define "vpce.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: aws-vpce-operator
    namespace: {{ .Release.Namespace }}
{{- end }}
