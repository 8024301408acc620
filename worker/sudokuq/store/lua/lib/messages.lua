-- The messages that wake workers. A queue has one for each task that waits in its subqueues.
--
-- The messages are all alike: each names no task, and only tells a worker to claim one. A worker
-- wraps it for Celery (queue/deliveries.py). They are kept apart from Celery callers' messages,
-- because taking one out of its list can lose it, which matters only for a caller's.
--
-- They are sent and withdrawn when the script exits, from its changes to the counters
-- `waiting:QUEUE`. A partition of a Cluster leaves all this to the coordinator.

local keys = require('keys')
local script = require('script')
local totals = require('totals')

local MAX_PER_SCRIPT = 1000 -- If more messages are needed, the sweeper sends the rest.

local messages = {}
local missing = {} -- For each queue, how many of its messages were consumed or lost.

-- Notes that a worker has consumed a message. It is replaced unless the script also takes a task
-- from that queue.
function messages.note_consumed(queue)
  missing[queue] = (missing[queue] or 0) + 1
end

-- Has messages sent until each queue has one for each waiting task. A message that a worker has
-- just consumed looks lost too, and its replacement costs a worker one empty claim.
function messages.replace_lost()
  for _, queue in ipairs(keys.QUEUES) do
    local length = redis.call('LLEN', keys.messages .. queue)
    missing[queue] = math.max(totals.get('waiting:' .. queue) - length, 0)
  end
end

function messages.send(queue, number)
  local copies = {}
  for i = 1, number do copies[i] = '' end
  if number > 0 then redis.call('LPUSH', keys.messages .. queue, unpack(copies)) end
end

script.on_exit(function()
  if keys.is_cluster_partition then return end
  for _, queue in ipairs(keys.QUEUES) do
    local needed = (totals.changes['waiting:' .. queue] or 0) + (missing[queue] or 0)
    if needed > 0 then
      messages.send(queue, math.min(needed, totals.get('waiting:' .. queue), MAX_PER_SCRIPT))
    elseif needed < 0 then
      redis.call('LTRIM', keys.messages .. queue, -needed, -1)
    end
  end
end)

return messages
