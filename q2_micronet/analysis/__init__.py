"""What is computed from a network once it exists."""
