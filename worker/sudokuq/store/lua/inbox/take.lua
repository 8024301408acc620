-- Lease the next Celery caller's message in the inbox to a worker.
--
-- Arguments
--   token  a random string, which becomes the proof of the lease
--   lease  how many milliseconds the lease lasts
-- Reply
--   nil if no message is ready. Otherwise the message, and how often reading it has failed.

local inbox = require('inbox')
local script = require('script')

local args = script.args
local own_list = inbox.list .. args.token

-- Moves the oldest ready message to the worker's own list, and returns it, or nil if there is none.
local function move_next_message()
  local id = redis.call('ZRANGE', inbox.ready, 0, 0)[1]
  if not id then return nil end
  local message = redis.call('LMOVE', inbox.list .. id, own_list, 'RIGHT', 'LEFT')
  local attempts = redis.call('HGET', inbox.attempts, id) or 0
  if redis.call('EXISTS', inbox.list .. id) == 0 then
    redis.call('ZREM', inbox.ready, id)
    redis.call('HDEL', inbox.attempts, id)
  end
  if message then redis.call('HSET', inbox.attempts, args.token, attempts + 1) end
  return message
end

return script.run(function()
  script.allow_writes_when_full()
  -- If the token holds a message already, the reply to this same call was lost on its way.
  local message = redis.call('LINDEX', own_list, 0) or move_next_message()
  if not message then return nil end
  redis.call('ZREM', inbox.ready, args.token)
  redis.call('ZADD', inbox.leased, script.now + args.lease, args.token)
  inbox.wake_workers(2) -- Each reader wakes two more, so that all workers soon share a backlog.
  return {message, math.max(redis.call('HGET', inbox.attempts, args.token) - 1, 0)}
end)
