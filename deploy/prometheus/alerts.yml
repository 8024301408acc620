# Alerting rules for sudokuq. Every gateway reports the figures of the whole deployment, so the
# rules take the max over gateways: a sum would count everything several times.
groups:
  - name: sudokuq
    rules:
      - alert: SudokuqDown
        expr: absent(up{job="sudokuq"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No gateway answers with metrics.
          action: If /healthz answers, Redis is unreachable or the metrics token is wrong. Otherwise restart the gateways.

      - alert: SudokuqRefusesJobs
        expr: max(sudokuq_accepting) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No job can be accepted.
          action: Run sudokuq status. Its first warning names the cause.

      - alert: SudokuqQueueHasNoWorker
        expr: max by (queue) (sudokuq_queue_processes) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker serves {{ $labels.queue }}.
          action: Start a worker for the queue, or read in the logs why the workers exited. Accepted jobs wait meanwhile.

      - alert: SudokuqChecksWait
        expr: max(sudokuq_queue_oldest_age_seconds{queue="sudokuq"}) > 30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Single checks wait over 30 s.
          action: Add workers. If Redis already uses a whole CPU core, move to a Redis Cluster instead.

      - alert: SudokuqBulkWaits
        expr: max(sudokuq_queue_oldest_age_seconds{queue="sudokuq.bulk"}) > 1800
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Bulk work waits over half an hour.
          action: Add workers, or run sudokuq status to see which tenant has the backlog.

      - alert: SudokuqWaitsForMemory
        expr: max(sudokuq_stalled_tasks) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Redis has no room for results.
          action: Raise maxmemory, or free large batches with sudokuq forget.

      - alert: SudokuqJobsFail
        expr: max by (tenant) (increase(sudokuq_tenant_jobs_total{outcome="failed"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Jobs of {{ $labels.tenant }} have failed.
          action: Run sudokuq jobs --state failed as that tenant, and search the workers' logs for the IDs.

      - alert: SudokuqRowsFail
        expr: max by (tenant) (increase(sudokuq_tenant_rows_failed_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Rows in batches of {{ $labels.tenant }} could not be judged.
          action: Search the workers' logs for "gave up" and "set aside", which name the batch and the cause.

      - alert: SudokuqTasksRepeat
        expr: max(increase(sudokuq_redeliveries_total[15m])) > 20
        labels: {severity: warning}
        annotations:
          summary: Many tasks are tried again.
          action: Look for workers that are killed for memory, or stopped without time to finish.

      - alert: SudokuqSetsAside
        expr: max(increase(sudokuq_set_aside_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A message or a record could not be read.
          action: Look at the dead letters under set_aside in sudokuq status --json, and find what wrote them.

      - alert: SudokuqTenantNearItsLimit
        expr: max by (tenant) (sudokuq_tenant_boards / sudokuq_tenant_queue_limit) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.tenant }} is near its queue_limit."
          action: Add workers, or raise the limit in the tenants file.

      - alert: SudokuqWebhooksFail
        expr: max by (tenant) (increase(sudokuq_tenant_webhooks_failed_total[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The webhook receiver of {{ $labels.tenant }} keeps failing.
          action: Tell the tenant the cause that sudokuq status shows, before the results expire.

      - alert: SudokuqWebhooksLate
        expr: max by (tenant) (sudokuq_tenant_webhooks_overdue_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Webhooks of {{ $labels.tenant }} are over five minutes late.
          action: Check that the workers' tenants file has this tenant's webhook, and then how long the receiver takes to answer.
