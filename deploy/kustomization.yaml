# Two gateways, two issuers and Redis. Run setup.sh, push the image and name it below, then:
#   kubectl apply --kustomize deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: wardsmith
resources: [kubernetes/namespace.yaml, kubernetes/redis.yaml, kubernetes/issuer.yaml, kubernetes/gateway.yaml]
images:
  - {name: wardsmith, newName: registry.acme.example/wardsmith, newTag: 0.1.0}

# The names stay the same, so a changed policy is reloaded and restarts nothing.
generatorOptions: {disableNameSuffixHash: true}
configMapGenerator:
  - {name: gateway, files: [site/gateway/gateway.yaml, site/gateway/policy.yaml, site/gateway/tools.lock.json]}
  - {name: issuer, files: [site/issuer/issuer.yaml, site/issuer/task.yaml, site/issuer/tools.lock.json]}
secretGenerator:
  - {name: redis, envs: [site/env]}
  - name: gateway
    files: [site/gateway-secrets/tls.pem, site/gateway-secrets/tls.key, site/gateway-secrets/ca.pem, site/gateway-secrets/servers.json]
  - {name: issuer, files: [site/issuer-secrets/tls.pem, site/issuer-secrets/tls.key, site/issuer-secrets/root.key]}
