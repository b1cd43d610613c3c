# A component for an overlay whose nodes have loaded the profile gantry-worker: docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target: {kind: Deployment, name: gantry-worker}
    patch: |
      - op: replace
        path: /spec/template/spec/securityContext/appArmorProfile
        value: {type: Localhost, localhostProfile: gantry-worker}
