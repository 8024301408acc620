"""Tell tenants that their jobs have ended. Each worker runs this in a process of its own."""
