apiVersion: v1
kind: Service
metadata:
  name: aws-vpce-operator-metrics
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "vpce.labels" . | nindent 4 }}
spec:
  selector:
    name: aws-vpce-operator
  ports:
    - {name: http-metrics, port: 80, targetPort: 8080, protocol: TCP}
