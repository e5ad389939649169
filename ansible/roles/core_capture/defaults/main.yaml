# keep: only report. plain: the whole host writes cores as files. restore: undo that.
core_capture_pattern: keep
core_capture_settings: /etc/sysctl.d/90-fleet-core.conf
core_capture_saved: /var/lib/mlagents-fleet/core_capture.json
