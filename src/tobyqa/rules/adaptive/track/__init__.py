"""The default rules for `goal="track"`, where every trial counts and the run may have no end."""
