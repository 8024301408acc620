"""The HTTP gateway. It keeps no state, so run as many as you like. Needs the `http` extra."""
