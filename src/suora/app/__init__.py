"""The local page: plain forms over the same calls as Python and the command line have."""
