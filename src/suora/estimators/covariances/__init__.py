"""Errors that hold without equal spread or independence: one bread, and a meat for each."""
