"""A fitted model, and further passes over its rows."""
