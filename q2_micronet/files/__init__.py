"""Reading and writing networks: the stored folder, edge lists and GraphML."""
