"""NMF of points that lie on no grid, and of the transforms that give them (Smaragdis and Kim, 2013)."""
