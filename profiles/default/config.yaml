show-failed-logs: true
scheduler: greedy  # the default starts a solver for every choice of jobs
