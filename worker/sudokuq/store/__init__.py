"""Job records in Redis, which hold the truth. lua/lib/base.lua has the key layout.

Operations here are generators that yield what they need from Redis and do no I/O themselves.
`driver.Driver` runs them blocking and `async_driver.AsyncDriver` on an event loop.
"""
