"""The repository's own workflows, which must not start for a run. Nothing here reads or writes a file."""
