"""The objectives, as CUTEst (Gould, Orban and Toint) defines them. Each takes n and gives f."""
