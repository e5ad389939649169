"""Where a run can be: on this machine, on SSH hosts or in a cluster."""
