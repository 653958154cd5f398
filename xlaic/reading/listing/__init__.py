"""A listing of claims or counts, with an account of each row and column. All but `forms` and `layout` need NumPy."""
