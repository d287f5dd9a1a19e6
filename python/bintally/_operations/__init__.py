"""Sorts, quantiles, prefix sums, image levels and filters."""
