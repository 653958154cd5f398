"""The families of amounts and counts, and the curves that they give."""
