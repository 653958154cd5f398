"""Checking and computing workbooks with no spreadsheet application."""
