{{- /* Templates, because Helm never upgrades what is in a chart's crds directory. */}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $keep := dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
---
{{ $.Files.Get $path | fromYaml | merge $keep | toYaml }}
{{- end }}
{{- end }}
