"""Paired tests, intervals and the claims that rest on them."""
