"""The jobs on files: check, calc and relink."""
