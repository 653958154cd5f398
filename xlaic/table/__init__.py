"""From cells to candidate sets."""
