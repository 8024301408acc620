"""Send the webhooks of ended jobs. Each worker runs this package in a separate process."""
