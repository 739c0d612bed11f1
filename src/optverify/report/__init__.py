"""The HTML report. It draws tables and claims, and computes no statistic."""
