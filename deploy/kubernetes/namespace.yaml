apiVersion: v1
kind: Namespace
metadata:
  name: wardsmith
  labels: {pod-security.kubernetes.io/enforce: restricted}
