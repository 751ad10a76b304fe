"""Run batches on the workers of a Dask cluster. Locking, judging and storing stay here."""
