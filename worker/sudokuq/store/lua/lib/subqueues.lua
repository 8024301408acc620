-- Putting tasks into their subqueues, and taking them out again.
--
-- These functions keep the counters `waiting:QUEUE` up to date, and the parts of them that have a
-- priority, `high:QUEUE` and `low:QUEUE`. When the script exits, the changes
-- become Celery messages (messages.lua) or, on a Cluster, a report to the coordinator.

local keys = require('keys')
local rotation = require('rotation')
local scheduler = require('scheduler')
local tasks = require('tasks')
local totals = require('totals')
local reports = keys.is_cluster_partition and require('reports')
if not reports then require('messages') end

local subqueues = {}

local function count_waiting(task, change)
  totals.add_for_tenant(task.tenant, 'waiting:' .. task.queue, change)
  if task.priority then
    totals.add_for_tenant(task.tenant, task.priority .. ':' .. task.queue, change)
  end
end

-- Adds a task to its subqueue. `where` is 'tail', 'head' or 'next'. The last is the head, and also
-- puts the subqueue before the tenant's others.
function subqueues.push(task, where)
  redis.call(where == 'tail' and 'RPUSH' or 'LPUSH', keys.subqueue .. task.subqueue, task.id)
  count_waiting(task, 1)
  scheduler.add_subqueue(task)
  if where == 'next' then rotation.set_due(task, 0) end
end

-- Resets counts that are too high, or a Cluster's coordinator would send workers here for ever.
local function reset_counts(tenant, queue)
  for _, kind in ipairs({'waiting:', 'high:', 'low:'}) do
    local counter = kind .. queue
    totals.add_for_tenant(tenant, counter, -totals.get(totals.of_tenant(tenant, counter)))
  end
end

-- Takes the first task from the tenant's subqueue whose turn it is. Returns its ID, or nil.
function subqueues.pop(tenant, queue, only_high)
  local subqueue = rotation.take_turn(tenant, queue, only_high)
  if only_high and not subqueue then return nil end
  local task = tasks.from_id(subqueue or tasks.jobs_subqueue(tenant, queue))
  local list = keys.subqueue .. task.subqueue
  local id = redis.call('LPOP', list)
  if id then count_waiting(task, -1) end
  if redis.call('EXISTS', list) == 0 and scheduler.remove_subqueue(task) and not id then
    reset_counts(tenant, queue)
  end
  return id
end

-- Deletes a task if it is waiting. One that is leased or backing off is left alone.
function subqueues.delete_if_waiting(task)
  local subqueue = keys.subqueue .. task.subqueue
  if redis.call('LREM', subqueue, -1, task.id) == 0 then return end
  count_waiting(task, -1)
  tasks.delete(task)
  if redis.call('EXISTS', subqueue) == 0 then scheduler.remove_subqueue(task) end
end

-- Deletes a batch's subqueue with all its tasks, in a few commands however many there are. The
-- timers of those tasks stay, and the sweeper drops them when they are due.
function subqueues.delete_batch(subqueue)
  local task = tasks.from_id(subqueue)
  local boards, promised = unpack(redis.call('HMGET', keys.tasks .. subqueue, 'boards', 'promised'))
  tasks.count_boards(task, 0 - (boards or 0)) -- Redis would refuse to add a negative zero.
  totals.add_for_tenant(task.tenant, 'bytes:promised', 0 - (promised or 0))
  count_waiting(task, -redis.call('LLEN', keys.subqueue .. subqueue))
  redis.call('UNLINK', keys.subqueue .. subqueue, keys.tasks .. subqueue)
  scheduler.remove_subqueue(task)
end

return subqueues
