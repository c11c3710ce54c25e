"""What a job notes as it goes, for its verdict: how each check ended, warnings and timings."""
