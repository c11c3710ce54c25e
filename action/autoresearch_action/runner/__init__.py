"""The action on a GitHub runner: its inputs, and a verdict as Markdown."""
