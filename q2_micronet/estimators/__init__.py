"""One module per method; `registry.fit` is the only way in."""
