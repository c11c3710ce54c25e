"""Reading a repository without running it: git objects, diffs, kinds of file and the size of code."""
