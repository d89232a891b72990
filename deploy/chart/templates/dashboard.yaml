{{- if .Values.monitoring.dashboard }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: aws-vpce-operator-dashboard
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "vpce.labels" . | nindent 4 }}
    grafana_dashboard: "1"
data:
  aws-vpce-operator.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
