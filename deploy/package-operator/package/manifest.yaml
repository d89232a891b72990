# The next revision of the ClusterPackage that delivers the Go operator: the same name, and the same one setting.
apiVersion: manifests.package-operator.run/v1alpha1
kind: PackageManifest
metadata:
  name: aws-vpce-operator
spec:
  scopes: [Cluster]
  phases:
    - name: crds
    - name: namespace
    - name: rbac
    - name: deploy
  availabilityProbes:
    # The operator does nothing on the Go operator's CRDs, so these come first.
    - selector:
        kind: {group: apiextensions.k8s.io, kind: CustomResourceDefinition}
      probes:
        - condition: {type: Established, status: "True"}
    - selector:
        kind: {group: apps, kind: Deployment}
      probes:
        - condition: {type: Available, status: "True"}
        # A rollout may leave no pod, so Available alone would hold with none ready.
        - fieldsEqual: {fieldA: .status.readyReplicas, fieldB: .spec.replicas}
        - fieldsEqual: {fieldA: .status.updatedReplicas, fieldB: .spec.replicas}
  config:
    openAPIV3Schema:
      type: object
      required: [image]
      properties:
        image:
          type: string
          description: The operator's image, with its tag or digest.
