# docs/kubernetes.md says what to change, and how to make the Secret.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - gateway.yaml
  - worker.yaml
  - autoscaling.yaml
images:
  - name: sudokuq
    newName: registry.example/sudokuq
    newTag: 0.2.0
configMapGenerator:
  - name: sudokuq
    literals:
      - SUDOKUQ_REDIS_URL_FILE=/etc/sudokuq/redis-url
      - SUDOKUQ_REPLICAS=auto
      - SUDOKUQ_TENANTS_FILE=/etc/sudokuq/tenants.toml
      - SUDOKUQ_LOG_FORMAT=json
