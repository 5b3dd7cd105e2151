"""One vault on several machines: syncing by hand, joining, trust, and what others left unmerged."""
