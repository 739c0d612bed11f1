"""The search methods that Stage 2 compares, behind one ask/tell interface on the unit cube."""
