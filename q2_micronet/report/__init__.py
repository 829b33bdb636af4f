"""Offline pages: one template set, drawn with Plotly."""
