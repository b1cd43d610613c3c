apiVersion: apps/v1
kind: Deployment
metadata:
  name: gantry-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # They would add variables that start with GANTRY_.
      terminationGracePeriodSeconds: 40 # Longer than GANTRY_SHUTDOWN_SECONDS.
      # bubblewrap makes user namespaces and mounts a /proc of its own. That takes the two
      # unconfined profiles and an unmasked /proc, which only a pod without host users may have.
      hostUsers: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: {type: Unconfined}
        appArmorProfile: {type: Unconfined} # On Ubuntu 24.04, add the component ../apparmor.
      containers:
        - name: worker
          image: gantry
          args: [worker]
          envFrom:
            - configMapRef: {name: gantry}
            - secretRef: {name: gantry-database}
            - secretRef: {name: gantry-agent, optional: true}
          # A worker has no port. It touches a file every few seconds, with or without a database.
          startupProbe:
            exec: &alive
              command:
                - sh
                - -c
                - find "$GANTRY_HOME/workers" -type f -mmin -1 | grep -q .
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            exec: *alive
            periodSeconds: 30
            timeoutSeconds: 10
          resources:
            requests: {cpu: "1", memory: 4Gi, ephemeral-storage: 10Gi}
            limits: {cpu: "4", memory: 10Gi, ephemeral-storage: 50Gi}
          securityContext:
            procMount: Unmasked
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: home, mountPath: /var/lib/gantry}
            - {name: operator, mountPath: /var/lib/gantry/operator.yml, subPath: operator.yml}
            - {name: tmp, mountPath: /tmp}
            - {name: app, mountPath: /var/lib/gantry/credentials.json, subPath: credentials.json}
      volumes:
        # Clones and worktrees only. A run goes on from its branch and the database without them.
        - {name: home, emptyDir: {}}
        - {name: operator, configMap: {name: gantry-operator}}
        - {name: tmp, emptyDir: {}}
        - {name: app, secret: {secretName: gantry-app, defaultMode: 0440}}
