"""`hivevault publish`: all of a repository's local work, checked and pushed."""
