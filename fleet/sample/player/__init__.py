"""The stand-in for a Unity player. Copied into the sample build; runs on the release's Python."""
