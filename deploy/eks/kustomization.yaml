# EKS injects no IRSA credentials into a container that already sets these variables.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: aws-vpce-operator
        namespace: openshift-aws-vpce-operator
      spec:
        template:
          metadata:
            annotations: null
          spec:
            containers:
              - name: aws-vpce-operator
                env:
                  - {name: AWS_ACCESS_KEY_ID, $patch: delete}
                  - {name: AWS_SECRET_ACCESS_KEY, $patch: delete}
                  - {name: AWS_ROLE_ARN, $patch: delete}
                  - {name: AWS_WEB_IDENTITY_TOKEN_FILE, $patch: delete}
                volumeMounts:
                  - {mountPath: /var/run/secrets/openshift/serviceaccount, $patch: delete}
            volumes:
              - {name: openshift-sa-token, $patch: delete}
