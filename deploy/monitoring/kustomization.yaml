# Needs the Prometheus operator's CRDs, so the base leaves it out.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - prometheus.yaml
