{{- range $name, $entry := .Values.vpcEndpoints }}
---
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata:
  name: {{ quote $name }}
  namespace: {{ $entry.namespace | default $.Release.Namespace | quote }}
  annotations:
    {{- /* An uninstall would delete it together with the operator that must clean up after it. */}}
    {{- merge (dict "helm.sh/resource-policy" "keep") ($entry.annotations | default dict) | toYaml | nindent 4 }}
spec:
  {{- toYaml $entry.spec | nindent 2 }}
{{- end }}
