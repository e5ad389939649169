"""What Fleet knows about each ML-Agents release."""
