"""What the text in a column means."""
