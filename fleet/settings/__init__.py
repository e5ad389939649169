"""Fleet's own settings: their table, their values, and fleet.yaml."""
