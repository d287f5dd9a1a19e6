"""The public functions inside other libraries, derived from their descriptions in _calls."""
