"""Work that takes several calls: following a stream, running a turn, logging in, polling a task."""
