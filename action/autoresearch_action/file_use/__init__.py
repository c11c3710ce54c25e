"""The checks `harness` and `source_used`, which break a file to find out what uses it."""
