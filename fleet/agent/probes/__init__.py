"""What `fleet check --deep` tries for real. Each probe prints a line of JSON for each trial."""
