apiVersion: v1
kind: Service
metadata: {name: issuer}
spec:
  selector: {app: issuer}
  ports: [{name: https, port: 8750}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: issuer}
spec:
  minAvailable: 1
  selector: {matchLabels: {app: issuer}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: issuer}
spec:
  replicas: 2
  selector: {matchLabels: {app: issuer}}
  template:
    metadata: {labels: {app: issuer}}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: issuer}}}
      initContainers:
        # A mounted secret can be read by its group, and the issuer refuses such a root key.
        - name: keys
          image: wardsmith
          command: [sh, -c, install -m 600 /secret/* /run/wardsmith]
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: secret, mountPath: /secret}, {name: keys, mountPath: /run/wardsmith}]
      containers:
        - name: issuer
          image: wardsmith
          args: [issuer, --config=/etc/wardsmith/issuer.yaml, --host=0.0.0.0, --port=8750]
          env:
            - {name: REDIS_PASSWORD, valueFrom: {secretKeyRef: {name: redis, key: REDIS_PASSWORD}}}
            - {name: WARDSMITH_ISSUER_STATE, value: "redis://:$(REDIS_PASSWORD)@redis:6379"}
          ports: [{name: https, containerPort: 8750}]
          readinessProbe: {httpGet: {path: /ready, port: https, scheme: HTTPS}, periodSeconds: 3, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /live, port: https, scheme: HTTPS}, periodSeconds: 10, timeoutSeconds: 5}
          # The Service goes on sending for a moment after a pod is told to stop.
          lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 50m, memory: 64Mi}}
          volumeMounts: [{name: config, mountPath: /etc/wardsmith}, {name: keys, mountPath: /run/wardsmith, readOnly: true}]
      volumes:
        - {name: config, configMap: {name: issuer}}
        - {name: secret, secret: {secretName: issuer, defaultMode: 288}}
        - {name: keys, emptyDir: {medium: Memory}}
