"""Workbooks that xlaic writes for people to work in."""
