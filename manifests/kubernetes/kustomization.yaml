# A base. Your overlay names the image and adds the secrets and an ingress: docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

labels:
  - pairs: {app.kubernetes.io/name: gantry}
    includeSelectors: true

resources:
  - web.yaml
  - worker.yaml
  - network-policy.yaml

configMapGenerator:
  - name: gantry
    literals:
      - GANTRY_WORKER_RUNS=2
  - name: gantry-operator
    files: [operator.yml]
