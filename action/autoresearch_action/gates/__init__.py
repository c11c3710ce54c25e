"""The checks that read git objects only, and so refuse a commit before any of its code runs."""
