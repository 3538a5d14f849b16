"""Sources of blocks: memory, streams, files and Dask."""
