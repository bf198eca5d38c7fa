"""From the caller's rows to distinct points in a space where every metric is Euclidean."""
