"""The tools that steering is measured beside. Each runs in an environment of its own."""
