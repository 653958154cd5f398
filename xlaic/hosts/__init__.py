"""The spreadsheet add-ins. A host only translates cells and errors."""
