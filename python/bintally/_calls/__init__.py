"""From a public call to the code that serves it: a plan, another library, or the function."""
