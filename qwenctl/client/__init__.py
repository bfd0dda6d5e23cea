"""One synchronous function per daemon route, a module per noun. Each takes a `Connection` first."""
