# Prometheus rules for loaders that run with --follow, scraped as the job "redoload".
groups:
  - name: redoload
    rules:
      - alert: RedoloadDown
        expr: up{job="redoload"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "The loader at {{ $labels.instance }} does not answer"}
      - alert: RedoloadStuck
        expr: redoload_healthy == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.loader }} retries, makes no checkpoint, or has an unhealthy capture"}
      - alert: RedoloadLag
        expr: redoload_lag_seconds > 300
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.loader }} is {{ $value | humanizeDuration }} behind"}
      - alert: RedoloadLagUnknown
        expr: redoload_lag_known == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.loader }} cannot tell its lag; redoload status says why"}
      - alert: RedoloadLogAtRisk
        expr: redoload_needed_log_at_risk == 1
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.loader }} needs a log of thread {{ $labels.thread }} that is missing or may soon be removed"}
      - alert: RedoloadCapture
        expr: redoload_capture_healthy == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The capture of {{ $labels.loader }} has a problem; redoload status names the cure"}
      - alert: RedoloadDiscards
        expr: redoload_unresolved_discards > 0
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.loader }} has {{ $value }} changes in its discard file"}
      - alert: RedoloadOldTransaction
        expr: time() - redoload_oldest_open_timestamp_seconds > 4 * 3600
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "An open transaction makes {{ $labels.loader }} need old logs"}
