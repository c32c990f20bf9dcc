# Each rule's `code` param stands in for the code trigger, which a reinstall would set off.
rerun-triggers: [mtime, params, input]
rerun-incomplete: true
show-failed-logs: true
