"""Files that survive a kill: the cache, tables, provenance, fingerprints and the run lock."""
