"""The study on natural drift: Stage 2 on real time-ordered tables, with claims of its own."""
