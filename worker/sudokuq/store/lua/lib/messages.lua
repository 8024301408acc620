-- Celery messages. A Celery queue holds one message for each task that waits in its subqueues.
--
-- The messages are all alike: each names no task, and only tells a worker to claim one. They are
-- sent and withdrawn when the script exits, from its changes to the counters `waiting:QUEUE`, so no
-- other module has to think of them. A partition of a Cluster leaves all this to the coordinator.

local keys = require('keys')
local script = require('script')
local totals = require('totals')

local MAX_PER_SCRIPT = 1000 -- If more messages are needed, the sweeper sends the rest.

local messages = {}
local missing = {} -- For each queue, how many of its messages were consumed or lost.

-- Returns the key of a Celery queue's list.
function messages.list_of(queue)
  return keys.is_single_redis and queue or keys.prefix .. queue
end

-- Returns a message in Celery's protocol 2, inside the envelope of kombu's Redis transport. Its
-- arguments are ignored, but its text must not change: `withdraw` finds queued messages by it.
local function message_for(queue)
  return [=[{"body":"[[\"\",0],{},{}]",]=]
    .. '"content-type":"application/json","content-encoding":"utf-8",'
    .. '"headers":{"lang":"py","task":"sudokuq.run","id":"run"},'
    .. '"properties":{"delivery_tag":"run","delivery_info":{"exchange":"","routing_key":"'
    .. queue .. '"}}}'
end

-- Notes that a worker has consumed a message. It is replaced unless the script also takes a task
-- from that queue.
function messages.note_consumed(queue)
  missing[queue] = (missing[queue] or 0) + 1
end

-- Has messages sent until each queue has one for each waiting task. A message that a worker has
-- just consumed looks lost too, and its replacement costs a worker one empty claim.
function messages.replace_lost()
  for _, queue in ipairs(keys.QUEUES) do
    local length = redis.call('LLEN', messages.list_of(queue))
    missing[queue] = math.max(totals.get('waiting:' .. queue) - length, 0)
  end
end

local function send(queue, number)
  local text, copies = message_for(queue), {}
  for i = 1, number do copies[i] = text end
  if number > 0 then redis.call('LPUSH', messages.list_of(queue), unpack(copies)) end
end

-- Removes the newest messages, but stops at one from a Celery caller. A spare message that stays
-- behind costs a worker one empty claim.
local function withdraw(queue, number)
  local text, list = message_for(queue), messages.list_of(queue)
  for _ = 1, number do
    if redis.call('LINDEX', list, 0) ~= text then return end
    redis.call('LPOP', list)
  end
end

script.on_exit(function()
  if keys.is_cluster_partition then return end
  for _, queue in ipairs(keys.QUEUES) do
    local needed = (totals.changes['waiting:' .. queue] or 0) + (missing[queue] or 0)
    if needed > 0 then
      send(queue, math.min(needed, totals.get('waiting:' .. queue), MAX_PER_SCRIPT))
    elseif needed < 0 then
      withdraw(queue, math.min(-needed, MAX_PER_SCRIPT))
    end
  end
end)

return messages
