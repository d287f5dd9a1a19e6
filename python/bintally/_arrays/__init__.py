"""From any argument to a view that the library can use, and from results back to arrays."""
