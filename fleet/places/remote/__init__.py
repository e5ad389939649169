"""What runs on hosts and in clusters share."""
