-- Recovering from a clock that was set back, or from a failover to a server whose clock is behind.
--
-- Either leaves stored times far in the future, so that whatever waits for them would be stuck.

local script = require('script')

local MAX_PER_CALL = 100

local clock = {}

-- Returns the members of a sorted set of times that lie more than `max_delay` ms in the future.
function clock.too_far_ahead(key, max_delay)
  local after = '(' .. script.digits(script.now + max_delay)
  return redis.call('ZREVRANGEBYSCORE', key, '+inf', after, 'LIMIT', 0, MAX_PER_CALL)
end

-- Brings those times forward to `max_delay` ms from now.
function clock.limit_delays(key, max_delay)
  for _, member in ipairs(clock.too_far_ahead(key, max_delay)) do
    redis.call('ZADD', key, script.now + max_delay, member)
  end
end

return clock
