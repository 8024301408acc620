-- End a worker's lease on a Celery caller's message. Nothing happens if another worker has it now.
--
-- Arguments
--   token    the lease token
--   outcome  'done' to delete the message, 'failed' to have it read again at once, or 'postponed'
--            to have it read again later without using up an attempt
--   delay    for 'postponed': after how many milliseconds
-- Reply
--   nil.

local inbox = require('inbox')
local script = require('script')
local totals = require('totals')

local token, outcome = script.args.token, script.args.outcome

return script.run(function()
  script.allow_writes_when_full()
  local is_held = redis.call('ZREM', inbox.leased, token) + redis.call('ZREM', inbox.ready, token)
  if is_held == 0 then return end

  if outcome == 'done' then
    redis.call('UNLINK', inbox.list .. token)
    redis.call('HDEL', inbox.attempts, token)
    totals.add('inbox', -1)
  elseif outcome == 'failed' then
    redis.call('ZADD', inbox.ready, script.now, token)
    inbox.wake_workers(1)
  else
    redis.call('HINCRBY', inbox.attempts, token, -1)
    redis.call('ZADD', inbox.delayed, script.now + script.args.delay, token)
  end
end)
