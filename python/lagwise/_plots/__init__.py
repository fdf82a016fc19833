"""Figures, drawn with matplotlib. Each function takes the caller's axes or makes its own, and returns them."""
