//! Microbenchmarks and the side-by-side run against peers.
