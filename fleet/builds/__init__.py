"""Finding and reading a Unity build."""
