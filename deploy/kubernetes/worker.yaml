apiVersion: apps/v1
kind: Deployment
metadata:
  name: sudokuq-worker
spec:
  # KEDA sets the replicas.
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: sudokuq, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: sudokuq, app.kubernetes.io/component: worker}
    spec:
      # Longer than a task's time limit, so that running jobs end first.
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: sudokuq
          command: [sudokuq, worker]
          envFrom:
            - configMapRef: {name: sudokuq}
          # Holds up a rollout until the new worker has reached Redis. It restarts nothing.
          readinessProbe:
            exec: {command: [sudokuq, status, --here]}
            periodSeconds: 20
            timeoutSeconds: 15
          # Passes while Redis is away: the worker finds it again by itself.
          livenessProbe:
            exec: {command: [sudokuq, status, --liveness]}
            initialDelaySeconds: 60
            periodSeconds: 60
            timeoutSeconds: 50
            failureThreshold: 3
          resources:
            # The worker starts a process for each CPU of its limit.
            requests: {cpu: "2", memory: 1Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            # The whole folder, since a file mounted by subPath would not follow its Secret.
            - {name: secrets, mountPath: /etc/sudokuq, readOnly: true}
      volumes:
        - name: secrets
          secret: {secretName: sudokuq}
