"""The manuscript's own benchmark: 65 analytic problems under seven kinds of drift."""
