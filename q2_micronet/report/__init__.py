"""Pages: each module named for a visualizer writes one `index.html` that works offline."""
