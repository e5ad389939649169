"""What Fleet does on a host, for as long as one SSH connection lasts.

The laptop calls `MODULE.FUNCTION`. Each function takes the session, and then JSON values.
"""
