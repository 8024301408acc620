-- Leases. A worker holds a task for a limited time, and proves that with a random token. Once the
-- lease has ended, whatever the worker sends with that token is ignored.

local keys = require('keys')
local script = require('script')
local tasks = require('tasks')

-- A handed task's lease is short. A worker that is only slow may finish it until it is swept.
local HANDED_KEY_MS = 60000

local leases = {}

-- Leases the task for `length` ms to the worker with this token, and returns the task as it is
-- saved. Clearing `weight` keeps more jobs from joining it. `pool` is the queue that the worker
-- serves, or 'both'.
function leases.grant(task, token, pool, length)
  task.token, task.pool, task.claimed, task.weight = token, pool, script.now, nil
  tasks.set_timer(task, length)
  redis.call('SET', keys.lease .. token, task.id, 'PX', task.handed and HANDED_KEY_MS or length)
  return tasks.save(task)
end

function leases.release(task)
  redis.call('DEL', keys.lease .. task.token, keys.mailbox .. task.token)
  task.token, task.handed = nil, nil
end

-- Returns the task that the token holds, or nil. A lease on a batch that has ended is cleaned up.
function leases.task_of(token)
  local id = redis.call('GET', keys.lease .. token)
  local task = id and tasks.load(id)
  if task and task.token == token then return task end
  if task and tasks.has_batch_ended(task) then
    redis.call('DEL', keys.lease .. token)
    redis.call('ZREM', keys.timers, id)
  end
end

return leases
