-- Extend the lease of a worker that is still busy with its task, and charge the time so far.
--
-- Arguments, beside those that lib/script.lua lists for workers
--   token   the lease token
--   worked  how many milliseconds the worker has spent on the task since it was last charged
--   jobs    how many single jobs the task had when it was claimed
-- Reply
--   1 if the work is still wanted. nil if the lease has ended, or a job has been cancelled.

local keys = require('keys')
local leases = require('leases')
local scheduler = require('scheduler')
local script = require('script')
local tasks = require('tasks')

local args = script.args

return script.run(function()
  script.allow_writes_when_full()
  local task = leases.task_of(args.token)
  if not task then return nil end
  scheduler.charge_lease(task, args.worked)
  task.charged, task.handed = script.now, nil
  tasks.save(task)
  tasks.set_timer(task, args.lease)
  redis.call('PEXPIRE', keys.lease .. args.token, args.lease)
  return task.kind ~= 'jobs' or redis.call('LLEN', keys.task_jobs .. task.id) >= args.jobs
end)
