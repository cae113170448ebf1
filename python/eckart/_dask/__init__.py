"""Fits on Dask collections. It is imported only when one is passed."""
