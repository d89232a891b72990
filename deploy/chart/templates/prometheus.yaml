{{- if .Values.monitoring.enabled }}
{{- $labels := merge (include "vpce.labels" . | fromYaml) .Values.monitoring.labels }}
{{- $alerts := .Files.Get "files/alerts.yaml" | replace "docs/operate/runbooks.md" .Values.monitoring.runbookUrl }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: aws-vpce-operator-metrics
  namespace: {{ .Release.Namespace }}
  labels:
    {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      name: aws-vpce-operator
  endpoints:
    - port: http-metrics
      # Keeps an object's namespace label, which the pod's would replace.
      honorLabels: true
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: aws-vpce-operator
  namespace: {{ .Release.Namespace }}
  labels:
    {{- toYaml $labels | nindent 4 }}
spec:
  {{- $alerts | replace "openshift-aws-vpce-operator" .Release.Namespace | trim | nindent 2 }}
{{- if eq .Values.platform "openshift" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: prometheus-k8s
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "vpce.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [services, endpoints, pods]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: prometheus-k8s
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "vpce.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: prometheus-k8s}
subjects:
  - kind: ServiceAccount
    name: prometheus-k8s
    namespace: openshift-monitoring
{{- end }}
{{- end }}
