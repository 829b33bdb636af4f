"""Tables with a known network."""
