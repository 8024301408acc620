# KEDA scales the workers by how long the oldest job in each queue has waited, in seconds.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: sudokuq-worker
spec:
  scaleTargetRef:
    name: sudokuq-worker
  # Do not scale to 0. Workers also recover lost tasks, record the jobs that plain Celery callers
  # send, and deliver webhooks.
  minReplicaCount: 2
  maxReplicaCount: 20
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # A job's age keeps rising for a while after workers are added, so add them in steps.
        scaleUp:
          policies:
            - {type: Percent, value: 100, periodSeconds: 60}
        scaleDown:
          stabilizationWindowSeconds: 300
  triggers:
    - type: prometheus
      name: checks
      metricType: Value
      metadata:
        serverAddress: http://prometheus.monitoring.svc:9090
        query: max(sudokuq_queue_oldest_age_seconds{queue="sudokuq"})
        threshold: "2"
        ignoreNullValues: "false"
    - type: prometheus
      name: bulk
      metricType: Value
      metadata:
        serverAddress: http://prometheus.monitoring.svc:9090
        query: max(sudokuq_queue_oldest_age_seconds{queue="sudokuq.bulk"})
        threshold: "60"
        ignoreNullValues: "false"
