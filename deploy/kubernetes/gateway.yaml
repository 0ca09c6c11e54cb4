apiVersion: v1
kind: Service
metadata: {name: gateway}
spec:
  selector: {app: gateway}
  ports: [{name: https, port: 8443}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: gateway}
spec:
  minAvailable: 1
  selector: {matchLabels: {app: gateway}}
---
# Each replica keeps a disk: it holds the audit log, and the notes by which it can tell that Redis has forgotten.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: gateway}
spec:
  serviceName: gateway
  replicas: 2
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: gateway}}
  template:
    metadata: {labels: {app: gateway}}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: gateway}}}
      containers:
        - name: gateway
          image: wardsmith
          args:
            - gateway
            - --policy=/etc/wardsmith/policy.yaml
            - --config=/etc/wardsmith/gateway.yaml
            - --servers=/run/wardsmith/servers.json
            - --audit-log=/var/lib/wardsmith/audit.jsonl
            - --log-format=json
            - --host=0.0.0.0
            - --port=8443
          env:
            - {name: REDIS_PASSWORD, valueFrom: {secretKeyRef: {name: redis, key: REDIS_PASSWORD}}}
            - {name: WARDSMITH_STATE, value: "redis://:$(REDIS_PASSWORD)@redis:6379"}
            - {name: WARDSMITH_REPLICA, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: HOME, value: /var/lib/wardsmith}
            - {name: SSL_CERT_FILE, value: /run/wardsmith/ca.pem}
            - {name: SSL_CERT_DIR, value: /etc/ssl/certs}
          ports: [{name: https, containerPort: 8443}]
          readinessProbe: {httpGet: {path: /ready, port: https, scheme: HTTPS}, periodSeconds: 3, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /live, port: https, scheme: HTTPS}, periodSeconds: 10, timeoutSeconds: 5}
          # The Service goes on sending for a moment after a pod is told to stop.
          lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 250m, memory: 128Mi}}
          volumeMounts:
            - {name: config, mountPath: /etc/wardsmith}
            - {name: secret, mountPath: /run/wardsmith}
            - {name: audit, mountPath: /var/lib/wardsmith}
      volumes:
        - {name: config, configMap: {name: gateway}}
        - {name: secret, secret: {secretName: gateway, defaultMode: 288}}
  volumeClaimTemplates:
    - metadata: {name: audit}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}
