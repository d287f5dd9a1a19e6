"""NumPy's histogram functions, and the Histogram class."""
