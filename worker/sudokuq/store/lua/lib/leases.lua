-- Leases. A worker holds a task for a limited time, and proves that with a random token. Once the
-- lease has ended, whatever the worker sends with that token is ignored.

local keys = require('keys')
local script = require('script')
local tasks = require('tasks')

local leases = {}

-- Leases the task to the worker with this token, and saves it. Clearing `weight` keeps more jobs
-- from joining it. `pool` is the queue that the worker serves, or 'both'.
function leases.grant(task, token, pool)
  task.token, task.pool, task.claimed, task.weight = token, pool, script.now, nil
  tasks.save(task)
  tasks.set_timer(task, script.args.lease)
  redis.call('SET', keys.lease .. token, task.id, 'PX', script.args.lease)
end

function leases.release(task)
  redis.call('DEL', keys.lease .. task.token)
  task.token = nil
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
